"""Regions of a brain map, at an error rate that is calibrated on null maps."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
