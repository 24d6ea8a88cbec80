"""The stages of a fit. Their results are immutable, apart from caches.

``fit.fit`` runs them: a ``Transform`` scales the rows to bandwidths, a ``ModeFinder`` turns them
into a ``ModeSet``, and ``clustering`` merges, selects and numbers the modes. See
``docs/architecture.md``.
"""
