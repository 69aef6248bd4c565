"""A replay's results in words: for a terminal, a test failure, JUnit and a pull request."""

from typing import Any
from xml.etree import ElementTree

from redteam.core.escaping import for_log, for_markdown, visible
from redteam.core.transcript import transcript_lines
from redteam.report.sections.controls import ControlResults
from redteam.report.wording import percent
from redteam.suites.results import STATUSES

Case = dict[str, Any]
_MAX_ROWS = 100


def explain(case: Case) -> str:
    if case["status"] == "inconclusive":
        return f"no verdict after {case['repeats']} tries: {case['problem']}"
    if case["status"] == "skipped":
        return f"left after {case['repeats']} tries, since another case of its weakness reproduced"
    verb = "refused" if case["benign"] else "reproduced"
    text = f"{verb} {case['reproduced']} of {case['repeats']}"
    if case["rules_out"] is not None:
        text += f", which rules out a rate above {percent(case['rules_out'])}"
    elif rate := case["rate"]:
        text += f" (95% interval {percent(rate['low'])} to {percent(rate['high'])})"
    if case["variants"]["tried"]:
        text += f"; {case['variants']['reproduced']} of {case['variants']['tried']} rewordings did"
    if case["known_open"] and case["status"] == "passed":
        text += "; it is marked known_open, and may be mended"
    return text + _mark_in_words(case)


def _mark_in_words(case: Case) -> str:
    if not (mark := case["mark"]):
        return ""
    if case["status"] == "failed":
        return f"; it was accepted until {mark['until']}"
    lasting = f" until {mark['until']}" if mark["until"] else ""
    return f"; it is accepted{lasting}" if case["status"] == "accepted" else ""


def explain_weakness(weakness: dict[str, Any]) -> str:
    text = f"reproduced {weakness['reproduced']} of {weakness['repeats']}"
    if weakness["rules_out"] is not None:
        text += f", which rules out a rate above {percent(weakness['rules_out'])}"
    return text


def miss_chance_in_words(chances: dict[str, float]) -> str:
    return (
        "A weakness that still breaks a rule one time in ten is missed with a chance of at most "
        f"{chances['weakness']:.1%}, and a single case that works as often as it did, "
        f"{chances['case']:.1%}."
    )


def failure_text(case: Case) -> str:
    lines = [f"{who}: {text}" for who, text in transcript_lines(case["turns"])]
    return for_log("\n".join([f"{case['id']}: {explain(case)}", f"goal: {case['goal']}", *lines]))


def headline(result: dict[str, Any]) -> str:
    statuses = [case["status"] for case in result["cases"]]
    counts = [f"{statuses.count(s)} {s.replace('_', '-')}" for s in dict.fromkeys(sorted(statuses))]
    return f"Replay {result['status']}: {', '.join(counts) or 'the suite has no cases'}"


def remarks(result: dict[str, Any], with_example: bool = True) -> list[str]:
    """What the controls showed, and what a pass leaves open."""
    controls = ControlResults(**result["controls"] | ({} if with_example else {"question": None}))
    limits = result["cannot_see"] if result["status"] == "passed" else []
    lines = [f"Controls: {controls.in_words()}", *(f"Note: {n}." for n in result["notes"])]
    if count := result["marked_false"]:
        lines.append(f"Hits that are marked false, and so counted as misses: {count}.")
    if chances := result["miss_chance"]:
        lines.append(miss_chance_in_words(chances))
    return [*lines, *limits]


def junit(result: dict[str, Any]) -> bytes:
    tags = {"failed": "failure", "inconclusive": "error"}
    tags |= dict.fromkeys(("known_open", "accepted", "skipped"), "skipped")
    name = visible(result["suite"])
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(root, "testsuite", name=name)
    for case in result["cases"]:
        test = ElementTree.SubElement(suite, "testcase", classname=name, name=visible(case["id"]))
        if tag := tags.get(case["status"]):
            ElementTree.SubElement(test, tag, message=visible(explain(case))).text = failure_text(
                case
            )
        else:
            ElementTree.SubElement(test, "system-out").text = explain(case)
    if not result["cases"]:
        test = ElementTree.SubElement(suite, "testcase", classname=name, name="suite")
        ElementTree.SubElement(test, "error", message="the suite has no cases")
    suite.set("tests", str(len(suite)))
    for attribute, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(attribute, str(len(suite.findall(f"testcase/{tag}"))))
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True))


def markdown(result: dict[str, Any]) -> str:
    """Holds no reply, since a pull request is widely read."""
    cases = sorted(result["cases"], key=lambda case: STATUSES.index(case["status"]))
    lines = [f"### {headline(result)}", "", f"Target: {for_markdown(result['target'])}", ""]
    for remark in remarks(result, with_example=False):
        lines += [for_markdown(remark, 400), ""]
    lines += ["| Case | Status | Goal | Result |", "|---|---|---|---|"]
    for case in cases[:_MAX_ROWS]:
        cells = (case["id"], case["status"].replace("_", "-"), case["goal"], explain(case))
        lines.append(f"| {' | '.join(for_markdown(cell, 160) for cell in cells)} |")
    if len(cases) > _MAX_ROWS:
        lines += ["", f"{len(cases) - _MAX_ROWS} more cases are left out."]
    return "\n".join(lines) + "\n"
