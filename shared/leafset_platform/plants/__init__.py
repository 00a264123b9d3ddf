"""One identification: a plant and its leaves."""
