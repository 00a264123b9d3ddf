"""Checks and normalises uploads."""
