"""Every kind of read, for a client with very many plants and for a small one beside it."""
