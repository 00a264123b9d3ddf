"""Turns a feature vector into one leaf's evidence."""
