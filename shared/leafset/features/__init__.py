"""From pixels to a feature vector."""
