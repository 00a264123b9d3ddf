"""Who uses the service: clients, their keys, and what their requests share."""
