"""What a searchlight's fits are worth.

`scoring` turns the fits into `maps` of scores, one for each labelling. `testing` asks of those
whether any sphere decodes, and where, in one subject or in a group.
"""
