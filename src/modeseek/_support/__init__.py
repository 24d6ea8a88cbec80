"""Plumbing: argument checks, threads, progress bars, devices, extras and small array operations."""
