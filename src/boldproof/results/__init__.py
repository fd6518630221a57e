"""A results folder: its format, and how to open it.

`tables`, `provenance` and `details` declare what is stored. `methods` has the words for how the
engines work today, which are stored too. `folder` opens results, old ones through `migration`.
"""
