"""Ridge in closed form, for all folds and labellings at once, and the default built on it.

`views` holds the features as they are, smoothed and sharpened. `closed_forms` fits ridge to a view
at each penalty, and `focal` to the few features that a labelling singles out, if `peaks` finds
any. `blend` scores these candidates inside each training set and averages them, and `procedure`
runs it all.

Here samples are rows of the targets and columns of the features, so that taking some samples of
one, or some features of the other, copies whole rows.
"""
