"""The parts of adaptive mean shift, which ``finders/adaptive.py`` puts together."""
