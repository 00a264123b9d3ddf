"""The leafset command."""
