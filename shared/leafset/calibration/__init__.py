"""The held-out table, and each guarantee as a function of it."""
