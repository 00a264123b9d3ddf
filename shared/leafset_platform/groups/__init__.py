"""A batch's groups of look-alikes, as a curator reads them."""
