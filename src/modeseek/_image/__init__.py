"""Image segmentation.

An image is held as "planes": float32 [channel, depth, row, column], on a scale like that of CIELAB.
"""
