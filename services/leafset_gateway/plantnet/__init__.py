"""/v2: the Pl@ntNet protocol, for clients that already speak it."""
