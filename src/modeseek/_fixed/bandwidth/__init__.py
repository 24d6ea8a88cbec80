"""Bandwidth selection and its diagnostics."""
