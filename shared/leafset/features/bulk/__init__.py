"""Extracting the features of many files at once."""
