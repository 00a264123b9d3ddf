"""Turns a stored image into a feature vector."""
