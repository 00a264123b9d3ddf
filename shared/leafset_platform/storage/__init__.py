"""Object storage, and where each kind of file lies in it."""
