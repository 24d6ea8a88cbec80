"""Mean shift on rows that are spread over Dask partitions.

A partition is a delayed pair of rows and weights. Every task is a pure function of one, so the
scheduler may run it again after a failure. Only summaries, samples and batches of queries travel.
"""

try:
    import dask  # noqa: F401
except ImportError as error:
    raise ImportError("this needs Dask: install modeseek with the extra [dask]") from error
