"""A fit with one bandwidth, and choosing it. ``fit`` runs the stages."""
