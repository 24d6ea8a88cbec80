"""The one driver above every engine: scale, climb, join the modes, label.

``space`` scales rows to bandwidths, and ``field`` gives the step at any place. ``basins`` labels
whole cells from their corners. The rows that are left go to ``climb``, where paths share their
trails, ``scout`` takes short cuts and ``finish`` turns a stall into a mode. ``model`` joins the
modes and numbers the clusters, for plain mean shift (``ascent``) and for its variants.
"""
