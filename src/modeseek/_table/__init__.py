"""From a table to its clusters. ``job`` reads as the steps."""
