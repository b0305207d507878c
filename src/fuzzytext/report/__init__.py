"""Offline HTML reports of figures and tables."""

try:
    import jinja2 as _jinja2  # noqa: F401
    import plotly as _plotly  # noqa: F401
except ImportError as error:
    raise ImportError(
        "reports need Jinja2 and plotly; install them with: pip install jinja2 plotly"
    ) from error

from fuzzytext.report.classifiers import classifier_report
from fuzzytext.report.clusters import cluster_report
from fuzzytext.report.concepts import concept_report
from fuzzytext.report.linkage import linkage_report
from fuzzytext.report.page import Report

__all__ = ["Report", "classifier_report", "cluster_report", "concept_report", "linkage_report"]
