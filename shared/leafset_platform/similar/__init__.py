"""The plants of a client that look most like a given one."""
