"""/v1/training-set: what people determined, as data for the next model."""
