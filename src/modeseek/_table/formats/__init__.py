"""Tables in files and frames, as Arrow columns."""
