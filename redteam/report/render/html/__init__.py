"""Reports and comparisons as single pages that work offline."""

from redteam.report.render.html.pages import comparison_page, fitted, report_page, study_page

__all__ = ["comparison_page", "fitted", "report_page", "study_page"]
