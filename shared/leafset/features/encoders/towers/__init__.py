"""Encoders with two towers, which put images and texts in one space: SigLIP and OpenCLIP."""
