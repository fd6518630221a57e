"""A saved decoder on new data.

`settings` lays the decoder's cleaning and sampling over a study's. `runs` and `rows` make the
samples with the workflow's own stages, and `decided` turns them into decisions. `scoring` tests
those, `dataset` is all that `boldproof apply` does, and `decoder` is the front for Python.
"""
