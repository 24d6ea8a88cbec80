"""Choosing the bandwidth."""
