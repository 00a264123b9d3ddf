"""From a file's bytes to pixels, a leaf's mask and its landmarks."""
