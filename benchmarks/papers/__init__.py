"""The parts of ``reproduce.py``. Each returns the text of its sections."""
