"""What Leafset says of a plant."""
