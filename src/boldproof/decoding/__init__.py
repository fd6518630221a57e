"""Decoders that keep runs apart: an elastic net, an MLP and a 3-D CNN."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
