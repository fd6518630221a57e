"""A study as an expert would script it, with none of boldproof's code: the yardsticks of speed.

Each script loads, adds noise, cleans, tunes and fits ridge for every labelling, and saves scores,
p-values and patterns. It makes no regions, control model or report, and checks no input.
"""
