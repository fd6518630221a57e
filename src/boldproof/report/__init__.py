"""The figures and the page. They show saved results, and compute no statistics.

`findings`, `sweeps` and `brains` read one view of the results, and `family` all an analysis's ROIs
and lags. From them `verdicts` words the three answers, and `opening` and each of `sections` make
`blocks`, with the help of `charts`, `viewer`, `slider` and `methods`. What several of them say of
one feature is in `topics`. `chapters` gathers the blocks of each analysis, and `page` renders them
through `assets`. `brief` is the top of that page, for a notebook.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
