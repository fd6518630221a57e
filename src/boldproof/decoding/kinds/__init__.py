"""The built-in models. `kind: NAME` in a study is the class `Decoder` of the module `NAME` here.

A job imports only the one that it fits.
"""
