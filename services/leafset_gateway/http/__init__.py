"""What all routes share: keys, bodies, paging and errors."""
