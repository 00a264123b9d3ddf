"""What `leafset submit` does: split a collection, send its parts once each, and merge."""
