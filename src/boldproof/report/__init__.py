"""The figures and the page. They show saved results, and compute no statistics.

`findings`, `sweeps` and `brains` read a results folder. From them `verdicts` words the three
answers, and `opening` and each of `sections` make `blocks`, with the help of `charts`, `widgets`
and `methods`. `page` renders those through `assets`.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
