"""From texts to vectors, and to the words that name a topic."""
