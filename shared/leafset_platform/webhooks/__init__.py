"""Webhooks: where they may go, how they are signed, and the outbox in which they wait."""
