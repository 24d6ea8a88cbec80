"""The short cut ``independent_parts``: rows out of each other's reach are separate problems."""
