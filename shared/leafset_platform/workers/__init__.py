"""How a worker runs: slots, leases, and a child process for what may crash."""
