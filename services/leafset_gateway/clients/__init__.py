"""What a client may ask about itself."""
