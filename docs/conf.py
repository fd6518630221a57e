"""Sphinx settings. The references of the study file and of the errors are written from the code."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parent))
from references import write_references

write_references(Path(__file__).parent / "reference")

project = "boldproof"
copyright = "the boldproof developers"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx_click"]
html_theme = "furo"
html_title = project
default_role = "code"
myst_heading_anchors = 3
autodoc_member_order = "bysource"
autodoc_typehints = "none"
autodoc_inherit_docstrings = False
autodoc_default_options = {
    "exclude-members": "set_fit_request, set_predict_request, set_score_request"
}
