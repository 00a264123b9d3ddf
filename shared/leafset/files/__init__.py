"""Folders and zips, read alike."""
