"""From features to evidence about each species. Needs NumPy alone."""
