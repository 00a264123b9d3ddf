"""What is known of a plant besides its pixels: place, date, marks and licence."""
