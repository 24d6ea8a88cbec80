"""The web pages, for tables and maps alike. They take plain values."""
