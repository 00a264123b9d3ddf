"""The routes under /v1/batches."""
