"""The command line. It imports little until it must, and never scikit-learn, which is slow."""
