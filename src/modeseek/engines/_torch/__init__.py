"""The engines on PyTorch. Only they import it, and they are imported when a device is named."""
