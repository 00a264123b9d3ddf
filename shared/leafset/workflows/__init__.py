"""Whole jobs, such as identifying a collection or a training run."""
