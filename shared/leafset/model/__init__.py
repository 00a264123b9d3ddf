"""A fitted model, from a feature vector to a confidence set. Needs NumPy alone."""
