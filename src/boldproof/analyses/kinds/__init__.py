"""One module for each kind of analysis, named after its key in the study file.

It holds a `part.Kind` of the same name: `lags.Lags`.
"""
