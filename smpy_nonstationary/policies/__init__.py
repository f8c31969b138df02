"""The algorithms, one family a file. These modules never move, because pickles name them."""

import sys

from .core import base, indexed, state, stepping

# Pickles of release 0.1.0 name these modules without `core`.
for _module in (base, indexed, state, stepping):
    sys.modules[_module.__name__.replace(".core", "")] = _module
