"""A first study file, for `boldproof init`."""
