"""Whole jobs from file to file, which the command line runs. None imports scikit-learn."""
