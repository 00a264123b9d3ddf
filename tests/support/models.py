"""Model files for service tests."""

from dataclasses import replace

from leafset.model.file import load_model, model_to_bytes


def starter_variant(description, pictures=None):
    """A file with the starter model's answers under another id."""
    return model_to_bytes(replace(load_model(), description=description, pictures=pictures or {}))
