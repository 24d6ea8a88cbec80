"""What every method shares: the rows, their transform, the result and the findings."""
