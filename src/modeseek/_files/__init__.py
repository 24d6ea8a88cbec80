"""Whole jobs from file to file, which the command line runs."""
