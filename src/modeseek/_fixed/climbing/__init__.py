"""Iterating mean shift from many starting points, on a fixed density.

``climber`` forms batches, ``stepping`` takes their steps, and ``refine`` turns a stalled path into
a mode. ``cell_corners``, ``shared_paths`` and ``votes`` (with ``rough_votes``) are the shortcuts of
those names; extrapolation is in ``_loops/paths.py``. ``Settings.shortcuts`` switches each on.
"""
