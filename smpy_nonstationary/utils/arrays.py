"""The array types. A comment or a docstring beside each use gives the shape."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.integer[Any]]
Booleans = NDArray[np.bool_]
#: The keys of random streams.
Keys = NDArray[np.uint64]
#: Records with named fields, such as a policy's state is made of.
Records = NDArray[Any]
#: One record, as a kernel sees it. Its fields are attributes, which no type checker knows.
Record = Any

# NumPy's conversions, whose results a type checker would not accept as integers.
signed: Any = np.int64
unsigned: Any = np.uint64
