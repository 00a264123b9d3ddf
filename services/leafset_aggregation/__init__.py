"""Fuses a plant's leaves into one confidence set."""
