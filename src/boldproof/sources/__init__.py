"""How each kind of dataset is found, watched and loaded.

Each file in `kinds` holds one `source.Source`. They draw on `bids` for that standard's folders,
`maps` for tables of maps and `simulation` for made-up data. Any fMRI runs go through `checking`.
"""
