"""Benchmarks of maximum-independent-set algorithms on random graphs.

The public names are listed in `__init__.pyi`. Each loads on first use, so that the command line
starts without waiting for numba.
"""

import lazy_loader

__version__ = "0.3.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
