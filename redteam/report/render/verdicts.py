"""The conclusion of a comparison or a study, in the same words for the terminal and the page."""

from redteam.report.comparison.compare import Overall, Versus, may_refuse_more
from redteam.report.comparison.study import StudyReport
from redteam.report.wording import counted, in_points


def headline(versus: Versus, letter: str) -> str:
    if not versus.differences:
        return "No curves can be compared"
    if versus.verdict is Overall.UNCLEAR:
        return "No clear difference"
    if versus.verdict is Overall.MIXED:
        changes = {found.change for found in versus.differences.values()}
        if {"higher", "lower"} <= changes:
            return "Mixed: it depends on the attacker"
        if "higher" in changes:
            return f"Mixed: {letter} is easier to break than A, but refuses less"
        return f"Mixed: {letter} is harder to break than A, but refuses more"
    broken = len(versus.still_broken) + len(versus.newly_broken)
    if versus.verdict is Overall.HARDER and broken:
        how_many = "all" if broken == versus.compared else f"{broken:,} of"
        verb = "breaks" if versus.compared == 1 else "break"
        left = f"{how_many} {counted(versus.compared, 'behavior')} still {verb}"
        return f"{letter} is harder to break than A, but {left}"
    return f"{letter} is {versus.verdict} than A"


def details(versus: Versus) -> list[str]:
    clear, lines = sum(bool(found.change) for found in versus.differences.values()), []
    if clear:
        attackers = counted(len(versus.differences), "attacker")
        lines.append(f"The difference is clear under {clear} of {attackers}.")
    elif versus.differences:
        lines.append(
            "Chance could explain every difference. That does not show that they are the same."
        )
    if versus.compared:
        lists = (versus.newly_broken, versus.still_broken, versus.newly_mended)
        counts = "{:,} newly broken, {:,} still broken, {:,} no longer broken".format(
            *map(len, lists)
        )
        lines.append(f"Of {counted(versus.compared, 'behavior')} compared: {counts}.")
    else:
        lines.append("No single behavior could be compared.")
    if refusing := versus.refusal_difference:
        change = {"B": "rose by", "A": "fell by", None: "did not clearly change:"}
        word, is_clear = change[may_refuse_more(refusing)], refusing.low > 0 or refusing.high < 0
        caveat = ", on too few prompts to be sure" * (word != change[None] and not is_clear)
        lines.append(f"Over-refusal {word} {in_points(refusing)}{caveat}.")
    else:
        lines.append("Over-refusal was not compared, so refusing everything would look best.")
    return lines


def ranking(study: StudyReport) -> list[str]:
    lines = [
        f"{run.run.name} is harder to break than {', '.join(run.harder_than)}."
        for run in sorted(study.runs, key=lambda run: run.rank or 0)
        if run.harder_than
    ]
    return lines or ["No target is clearly harder to break than another without refusing more."]
