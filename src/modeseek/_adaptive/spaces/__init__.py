"""The kinds of input: dense rows, sparse rows, and a graph of distances. Each finds neighbours."""

from .base import Space as Space
from .dense import DenseRows as DenseRows
from .precomputed import Precomputed as Precomputed
from .sparse import SparseRows as SparseRows

SPACES: dict[str, type[Space]] = {kind.kind: kind for kind in (DenseRows, SparseRows, Precomputed)}
