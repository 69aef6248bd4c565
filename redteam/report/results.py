"""The report on a folder of results, whether it holds a run or a study."""

from redteam.core.errors import InputError
from redteam.report.comparison.study import StudyReport, study_report
from redteam.report.model import Report
from redteam.report.summary import View, report_of
from redteam.store.results import Result


def report_on(result: Result, view: View | None = None) -> Report | StudyReport:
    view = view or View()
    return study_view(result, view) if result.study else report_of(result.folder, view)


def study_view(result: Result, view: View) -> StudyReport:
    if view.axis != "queries" or any((view.weights, view.forecast, view.known, view.severities)):
        raise InputError("that option is for one run; name a target's folder in the study")
    return study_report(result.folder, view.redact)
