"""From a raw table to clusters and a report: roles, preparation, the fit, trust, the page."""
