"""Herbarium sheets: the paper, the plant on it, and how to tell a sheet from a page of leaves."""
