"""Alembic migrations, run by `leafset migrate` and `leafset serve`."""
