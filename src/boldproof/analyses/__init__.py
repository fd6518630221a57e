"""What a study decodes, and with which stages.

An `Analysis` is a study's settings for one question, checked against the data. It starts as one
`Part`, the whole mask. Each key that names a module in `kinds/` divides that into more parts, such
as one for each ROI. A part says which stages fit and summarise it; the planner runs it through the
subjects, models and conditions.
"""
