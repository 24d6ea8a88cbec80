"""Threads, argument checks and array structures that every layer above may use."""
