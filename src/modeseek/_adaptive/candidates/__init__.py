"""Candidate partitions, of several families. Each family is a list, from fine to coarse."""
