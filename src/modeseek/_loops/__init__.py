"""Compiled loops: arrays in, arrays out.

No loop allocates, starts a thread or knows about estimators. Callers pass C-contiguous,
writable arrays and the scratch space, so that each loop compiles once. Coordinates are in
bandwidths throughout.
"""
