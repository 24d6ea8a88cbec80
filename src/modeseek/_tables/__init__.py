"""What a table's columns hold, and what its clusters look like in them."""
