"""What the judge sees of each candidate. ``docs/adaptive-method.md`` lists the features."""

from .describe import describe as describe
