"""What exists only to read the files and records of earlier releases."""
