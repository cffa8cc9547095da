"""An automated mathematical modeller: `mathmo.search(problem)` returns a Pareto front of working models.

These names are the public API. Each loads on first use, which keeps the command line quick.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
