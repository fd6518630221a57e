"""Sphinx settings."""

project = "boldproof"
copyright = "the boldproof developers"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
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
