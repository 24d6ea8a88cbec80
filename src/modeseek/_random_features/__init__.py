"""Random Fourier features: the sketch of a density that Random Feature Mean Shift climbs.

The climb itself is in ``_stages/finders/random_features.py``.
"""
