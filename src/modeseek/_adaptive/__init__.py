"""Adaptive mean shift. ``fit.py`` reads as its stages, each of which has a file."""
