"""What the judge sees of each candidate. ``docs/judge.md`` has a sentence on each feature."""

from .describe import describe as describe
