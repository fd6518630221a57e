"""A linear decoder that leaves its study.

`file` is its format. `placement` tells whether other images lie in its space and brings them onto
its grid, and `fingerprints` tells whether it was trained on them. `stages.save` writes such a file,
and `applying` uses one.
"""
