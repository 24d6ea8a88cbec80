"""The formats in which models are stored: model files, and the first release's pickles."""
