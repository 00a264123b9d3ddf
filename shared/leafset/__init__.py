"""Identify plants from leaf images with calibrated confidence sets."""
