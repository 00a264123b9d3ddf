"""Folders, manifests and archives of leaf images."""
