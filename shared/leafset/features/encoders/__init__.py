"""Pretrained networks that turn image patches into tokens."""
