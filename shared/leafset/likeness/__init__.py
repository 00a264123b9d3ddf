"""Which plants of a collection look alike, and what follows for their names. NumPy alone."""
