"""What each address shows. These functions read the store, and so run off the event loop."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from importlib.resources import files
from typing import Any
from urllib.parse import quote, urlencode

from jinja2 import PackageLoader
from markupsafe import Markup, escape

from redteam.core.errors import InputError
from redteam.core.spec import content_hash
from redteam.report.comparison.compare import compare_folders
from redteam.report.comparison.study import study_report
from redteam.report.model import Report
from redteam.report.render import html
from redteam.report.render.html.page_budget import PageBudget
from redteam.report.render.html.templating import new_environment
from redteam.report.sections.attached import bytes_to_show
from redteam.report.sections.conversations import shown_conversation
from redteam.store.labels import labels_by_labeller
from redteam.store.opening import reading
from redteam.store.run import RunSetup
from redteam.viewer import trend
from redteam.viewer.finding_pages import PAGE, Search, finding_page, page_number
from redteam.viewer.first_look import first_look
from redteam.viewer.reports import Reports, is_large
from redteam.viewer.shelf import Entry, Shelf, ShelvedRun, ShelvedStudy, Unreadable

LABELLER = "viewer"
_SECONDS_FOR_THE_LIST = 5
# At a finding's own address, nothing is cut.
_NO_LIMIT = 10**6


class NotShelved(InputError):
    pass


@dataclass(frozen=True)
class Asked:
    name: str
    query: Mapping[str, str]
    # The version of the page that the browser has.
    has: str | None


class Pages:
    """Each gives a page's source, or None where the browser's is up to date."""

    def __init__(self, shelf: Shelf, token: str) -> None:
        self._shelf, self._token, self._reports = shelf, token, Reports()
        style, script = (files(__package__).joinpath(f"viewer.{k}") for k in ("css", "js"))
        self._templates = new_environment(
            [PackageLoader(__package__)],
            style.read_text("utf-8"),
            script.read_text("utf-8"),
            "'self'",
        )
        self._templates.globals |= {"link": self._link, "token": token, "trend": trend}

    def address(self, path: str, query: Mapping[str, object]) -> str:
        return f"{quote(path)}?{urlencode({**query, 'token': self._token}, errors='replace')}"

    def _link(self, path: str, **query: object) -> Markup:
        return escape(self.address(path, query))

    def home(self, asked: Asked) -> str | None:
        entries = self._shelf.entries()
        runs = [entry for entry in entries if isinstance(entry, ShelvedRun)]
        if (version := _version(entries)) == asked.has:
            return None
        digests = self._reports.digests(runs, _SECONDS_FOR_THE_LIST)
        failures = {run.name: error for run in runs if (error := self._reports.failure(run))}
        context = {
            "root": str(self._shelf.root),
            "campaigns": trend.campaigns([run for run in runs if run.name not in failures]),
            "digests": digests,
            "studies": [entry for entry in entries if isinstance(entry, ShelvedStudy)],
            "unreadable": [entry for entry in entries if isinstance(entry, Unreadable)]
            + [Unreadable(name, str(error)) for name, error in failures.items()],
            "version": version if all(map(self._reports.is_current, runs)) else "",
        }
        return self._render("home.html", context)

    def result(self, asked: Asked) -> str | None:
        entry = self._readable(asked.name)
        if isinstance(entry, ShelvedStudy):
            return self._study(entry, asked)
        if (version := _version([entry])) == asked.has:
            return None
        report = self._reports.kept(entry) if is_large(entry) else self._reports.report(entry)
        if report is None:
            return self._first_look(entry)
        is_current = self._reports.is_current(entry)
        context = self._with_findings(entry, report, Search())
        context |= {"version": version if is_current else "", "behind": not is_current}
        source = html.report_page(report, self._templates, **context)
        self._reports.start(entry, whole=True)
        return source

    def _first_look(self, run: ShelvedRun) -> str:
        if self._reports.is_current(run) and (error := self._reports.failure(run)):
            raise error
        with reading(run.folder) as journal:
            look = first_look(RunSetup(journal))
        source = self._render("first_look.html", {"entry": run, "look": look, "version": ""})
        # Only now, so that the two do not share the processor.
        self._reports.start(run, whole=True)
        return source

    def _study(self, study: ShelvedStudy, asked: Asked) -> str | None:
        inner = [self._shelf.find(f"{study.name}/{target}") for target in study.targets]
        if (version := _version([study, *filter(None, inner)])) == asked.has:
            return None
        report = study_report(study.folder)
        return html.study_page(report, self._templates, study_entry=study, version=version)

    def findings(self, asked: Asked) -> str:
        run, search = self.run(asked.name), Search.of(asked.query)
        number, report = page_number(asked.query.get("page", "1")), self._reports.report(run)
        context = self._with_findings(run, report, search, number)
        context["report"] = report
        if not search.id:
            return self._render("finding_list.html", context)
        if not (context["found"].matches or any(mark.id == search.id for mark in report.marks)):
            raise NotShelved(f"the run {run.name} has no finding with the id '{search.id}'")
        template = self._templates.get_template("finding_list.html")
        return template.render(context, room=PageBudget(_NO_LIMIT, context["attached"]))

    def _with_findings(
        self, entry: ShelvedRun, report: Report, search: Search, number: int = 1
    ) -> dict[str, Any]:
        with reading(entry.folder) as journal:
            run, labels = RunSetup(journal), labels_by_labeller(journal).get(LABELLER, {})
            cleared = [attempt for attempt, label in labels.items() if not label]
            found = finding_page(run, report, search, number)
            attached = bytes_to_show(journal, (finding.turns for finding in found.findings))
            return {
                "entry": entry,
                "found": found,
                "attached": report.attached | attached,
                "labels": labels,
                "cleared": {at: shown_conversation(run, at) for at in cleared[-PAGE:]},
            }

    def comparison(self, asked: Asked) -> str:
        runs = [self.run(asked.query.get(side, "")) for side in ("a", "b")]
        compared = compare_folders([run.folder for run in runs])
        return html.comparison_page(compared, self._templates, compared=runs)

    def problem(self, text: str) -> str:
        return self._render("problem.html", {"text": text})

    def run(self, name: str) -> ShelvedRun:
        entry = self._readable(name)
        if isinstance(entry, ShelvedStudy):
            raise InputError(f"{name} is a study; choose one of its targets")
        return entry

    def _readable(self, name: str) -> ShelvedRun | ShelvedStudy:
        entry = self._shelf.find(name)
        if entry is None:
            raise NotShelved("the folder holds no run of that name")
        if isinstance(entry, Unreadable):
            raise InputError(f"the run {name} cannot be read: {entry.problem}")
        return entry

    def _render(self, name: str, context: dict[str, Any]) -> str:
        return html.fitted(name, context, self._templates)


def _version(entries: Iterable[Entry]) -> str:
    return content_hash(
        [repr((e.name, e.stamp()) if isinstance(e, ShelvedRun) else e) for e in entries]
    )
