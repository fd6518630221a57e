"""Is the fMRI decoding real, where is the signal, and how bad can the data get?"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
