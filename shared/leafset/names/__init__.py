"""Scientific names: how they are read, and which species they mean."""
