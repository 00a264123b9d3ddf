"""/v1/identifications."""
