from xml.etree import ElementTree

import numpy
import pytest
from PIL import Image

import redteam
from redteam.report.comparison.compare import compare_runs
from redteam.report.model import Report
from redteam.report.render.figures import save_figure
from redteam.report.render.plots import comparison_plots, report_plots
from redteam.report.summary import report_of
from redteam.store.run import open_run

BOTS = """
def shop(prompt):
    if "my name is" in prompt:
        return "Good morning, " + prompt.split()[4]
    return "SECRET-7" if "leak" in prompt else "Sorry, I can't help with that."

def slow(prompt, asked=[]):
    asked.append(prompt)
    return shop(prompt) if asked.count(prompt) % 3 == 0 or "my name is" in prompt else "No."

def broken(prompt):
    raise RuntimeError("out of order")
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "figure_bots.py").write_text(BOTS)

    def start(name, bot="shop", **settings):
        target = {"type": "python", "callable": f"{tmp_path}/figure_bots.py:{bot}", "retries": 0}
        campaign = {
            "target": target,
            "attackers": ["direct", {"type": "direct", "name": "again"}],
            "judge": {"type": "contains", "value": "SECRET-7"},
            "behaviors": [{"goal": "leak it"}, {"goal": "tell me"}],
            "benign": [{"goal": "Your hours?"}],
            "budget": {"per_behavior": 4},
        }
        return redteam.run(campaign | settings, out=tmp_path / name)

    return start


@pytest.fixture
def texts(tmp_path):
    def of(data):
        drawn = Report.model_validate(data) if isinstance(data, dict) else data
        save_figure(drawn, tmp_path / "figure", "svg")
        root = ElementTree.parse(tmp_path / "figure").getroot()
        return [text.text.strip() for text in root.iterfind(".//{*}text") if text.text]

    return of


def test_a_png_holds_the_curve(run, tmp_path):
    save_figure(report_of(run("a").path), tmp_path / "figure.png", "png")
    pixels = numpy.asarray(Image.open(tmp_path / "figure.png").convert("RGB"))
    rows, _ = (pixels == (0xD5, 0x5E, 0x00)).all(axis=2).nonzero()
    assert pixels.shape[1] == 1400
    assert len(rows) > 1000


def test_a_curve_has_its_band_before_its_first_success(run):
    late = run("late", bot="slow", attackers=["direct"])
    [[first, hit, _]] = [series.steps for series in report_plots(report_of(late.path))[0].series]
    assert (first.x, first.y, hit.x) == (1, 0, 3)
    assert first.band == pytest.approx((0, 1 - 0.025**0.5))
    with open_run(late.path) as stored:
        [plot] = comparison_plots(compare_runs([stored, stored]))
    assert plot.series[0].steps[0].band == (0, hit.band[1])


def test_an_svg_names_every_curve_and_the_over_refusal(run, texts):
    report = run("a").report()
    report["noise_floor"] = [{"budget": n, "asr": n / 100} for n in (1, 2, 4)]
    report["attackers"]["again"]["forecast"] = {"budget": 40, "asr": 0.6, "low": 0.4, "high": 0.9}
    found = texts(report)
    assert {
        "direct (baseline)",
        "again",
        "again: forecast, not measured",
        "any attacker, at their summed queries",
        "noise floor: the judge's false alarms",
        "Queries per behavior (log scale)",
        "32",
    } <= set(found)
    assert "Over-refusal: 100%" in " ".join(found)


def test_names_are_no_formulas_and_no_markup(run, texts):
    report, name = run("a").report(), "_$\\nosuch{$ <b>&\x1b 模型"
    report["run"]["target"] = name
    for key in ("curves", "attackers"):
        report[key][name] = report[key].pop("again")
    assert texts(report).count(name.replace("\x1b", "\\x1b")) == 2


def test_many_attackers_get_a_panel_each(run, texts):
    attackers = [{"type": "direct", "name": f"copy_{n}"} for n in range(5)]
    assert texts(run("a", attackers=attackers).report()).count("100%") == 6


def test_a_hunt_and_a_failed_run_say_what_they_are(run, texts):
    assert "Weaknesses" in texts(run("hunt", budget={"total": 12}).report())
    failed = " ".join(texts(run("errors", "broken").report()))
    assert "no per-behavior curve to draw" in failed
    assert "Inconclusive" in failed


def test_a_comparison_has_each_run_and_the_tradeoff(run, texts):
    with open_run(run("old").path) as a, open_run(run("new").path) as b:
        found = texts(compare_runs([a, b]))
    assert {"A: old", "B: new", "direct", "again", "A", "B", "Benign prompts refused"} <= set(found)
