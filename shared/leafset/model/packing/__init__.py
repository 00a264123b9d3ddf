"""A model as named arrays, and back, with every shape and range checked."""
