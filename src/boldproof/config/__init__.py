"""Typed settings: the one home of the study file's defaults and their descriptions."""
