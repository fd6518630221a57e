"""Studies from Python: `boldproof.run`, `boldproof.decode` and the results that they return.

`decoding` has `datasets` write a user's arrays and images as a dataset, with the help of `columns`,
and `settings` turn its keywords into a study. `running` takes that, or a study file, through the
workflow's own steps. `results` shows, reports and saves what comes out.
"""
