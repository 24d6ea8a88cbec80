"""Taking many starts to their modes, on a density that stays as it is.

``climber`` takes the steps, and ``refine`` turns a stalled path into a mode. ``cell_corners``,
``shared_paths``, ``capture_balls`` and ``sampled_steps`` are the short cuts of those names; the
fifth, extrapolation, is in the compiled step. ``Settings.shortcuts`` switches each on or off.
"""
