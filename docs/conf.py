"""The documentation site: ``sphinx-build -W docs build/site``."""

from importlib.metadata import version as installed_version

project = "modeseek"
release = installed_version("modeseek")
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme = "furo"
html_show_copyright = False
myst_heading_anchors = 3
autodoc_member_order = "bysource"
autodoc_typehints = "none"  # The docstrings give the types.
autodoc_default_options = {
    "members": True,
    # scikit-learn adds these to every estimator.
    "exclude-members": "get_metadata_routing, set_fit_request, set_partial_fit_request, "
    "set_predict_request, set_predict_proba_request",
}
napoleon_use_ivar = True
strip_signature_backslash = True  # Without it, "labels_" loses its underscore.
napoleon_use_rtype = False
napoleon_use_param = False
