"""The public classes and functions, in scikit-learn's conventions."""
