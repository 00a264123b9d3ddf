"""A batch's groups of look-alikes: reading them, and naming many plants at once."""
