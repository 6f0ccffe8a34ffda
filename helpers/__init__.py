"""Helpers for evaluating models: folds, measures, pooled curves and intervals.

The public names are listed in ``__init__.pyi``. Each module loads on first use, so that
neither the command line nor a worker process waits for libraries that it does not need.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
