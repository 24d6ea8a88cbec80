"""A fit, in stages. Each is a function from values to a value that nothing changes afterwards,
apart from caches, which change no answer.

``fit.fit`` runs them: a ``Transform`` scales the rows to bandwidths, a ``ModeFinder`` turns them
into a ``ModeSet``, and ``clustering`` merges, selects and numbers the modes.
``docs/architecture.md`` has the picture.
"""
