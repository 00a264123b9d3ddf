"""How work reaches the workers, and how a waiting request hears of its end."""
