"""A zip of leaves, identified plant by plant."""
