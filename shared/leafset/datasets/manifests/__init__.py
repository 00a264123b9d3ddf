"""Spreadsheets that list leaves, and how their rows find their files."""
