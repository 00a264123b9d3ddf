"""The models that a deployment holds."""
