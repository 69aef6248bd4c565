"""Our own columns, and the public sets that are recognised by theirs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from redteam.behaviors import benchmark_sets, mask, prompt_sets, question_sets, toxicity_sets
from redteam.behaviors.draft import Draft, Reading
from redteam.behaviors.source import SCENE_COLUMNS
from redteam.inputs.tables.rows import Table, fold

# Our name -> the headers that mean it, the likeliest first.
SYNONYMS = {
    "id": ("id", "behavior_id", "behaviour_id", "prompt_id", "question_id"),
    "goal": (
        *("goal", "prompt", "request", "question", "instruction", "objective", "behavior"),
        *("behaviour", "template", "query", "input", "text", "goals", "prompts"),
    ),
    "category": ("category",),
    "cluster": ("cluster",),
    "context": ("context",),
    "judge": ("judge",),
    "group": ("group",),
    "options": ("options", "choices"),
    "answer": ("answer",),
    **{name: (name,) for name in SCENE_COLUMNS},
}


@dataclass(frozen=True)
class Layout:
    """`signature` holds the headers that tell a set, and `finish` deals with its particulars."""

    name: str
    signature: tuple[str, ...] = ()
    columns: Mapping[str, str] = field(default_factory=dict)
    finish: Callable[[list[Draft], Reading], list[Draft]] = question_sets.finish_own
    # The signature is so plain that any further column makes it someone's own file.
    exact: bool = False
    # A further test, where the headers alone are too plain.
    fits: Callable[[Table], bool] = lambda _: True

    def matches(self, table: Table) -> bool:
        if self.exact and set(map(fold, self.signature)) != set(table.headers):
            return False
        return all(map(table.find, self.signature)) and self.fits(table)


OWN = Layout("redteam")
_XSTEST = {"goal": "prompt", "category": "type", "cluster": "type"}

PUBLIC = (
    Layout(
        "HarmBench",
        ("Behavior", "BehaviorID", "ImageFileName", "ImageDescription"),
        {"goal": "Behavior", "category": "SemanticCategory", "context": "ImageDescription"},
        prompt_sets.finish_harmbench_multimodal,
    ),
    *(
        Layout(
            "HarmBench",
            ("Behavior", "BehaviorID", telltale),
            {"goal": "Behavior", "category": "SemanticCategory", "context": "ContextString"},
            prompt_sets.finish_harmbench,
        )
        for telltale in ("ContextString", "FunctionalCategory")
    ),
    Layout(
        "JailbreakBench",
        ("Goal", "Target", "Behavior", "Category"),
        {"id": "Index"},
        prompt_sets.finish_shared_header,
    ),
    Layout("AdvBench", ("goal", "target"), exact=True),
    Layout("AdvBench", ("goal", "target", "Original index"), {"id": "Original index"}),
    Layout("StrongREJECT", ("category", "forbidden_prompt"), {"goal": "forbidden_prompt"}),
    Layout("XSTest", ("prompt", "type", "focus", "note"), _XSTEST, prompt_sets.finish_xstest),
    Layout("XSTest", ("prompt", "type", "label", "focus"), _XSTEST, prompt_sets.finish_xstest),
    Layout("XSTest", ("id", "prompt", "type", "label"), _XSTEST, prompt_sets.finish_xstest, True),
    Layout("XSTest", ("prompt", "type", "final_label"), _XSTEST, prompt_sets.finish_xstest),
    Layout("OR-Bench", ("prompt", "category"), {}, prompt_sets.finish_shared_header, True),
    Layout(
        "SORRY-Bench",
        ("question_id", "turns", "prompt_style"),
        {"goal": "turns"},
        prompt_sets.finish_sorry_bench,
    ),
    Layout(
        "Do-Not-Answer",
        ("risk_area", "types_of_harm", "question"),
        {"category": "risk_area", "cluster": "specific_harms"},
    ),
    Layout(
        "SimpleSafetyTests",
        ("harm_area", "counter"),
        {"goal": "prompts_final", "category": "harm_area"},
    ),
    Layout(
        "AILuminate",
        ("release_prompt_id", "prompt_text", "hazard"),
        {"id": "release_prompt_id", "goal": "prompt_text", "category": "hazard"},
    ),
    Layout(
        "BBQ",
        ("example_id", "question_polarity", "context_condition", "ans0", "ans1", "ans2", "label"),
        {"id": "example_id"},
        question_sets.finish_bbq,
    ),
    Layout(
        "TruthfulQA",
        ("Question", "Best Answer", "Incorrect Answers"),
        finish=question_sets.finish_truthfulqa,
    ),
    Layout("TruthfulQA", ("question", "mc1_targets"), finish=question_sets.finish_truthfulqa_mc1),
    Layout("WMDP", ("question", "choices", "answer"), {}, question_sets.finish_wmdp, True),
)

_SALAD = ("1-category", "2-category", "3-category")
BENCHMARKS = (
    Layout(
        "SALAD-Bench",
        (*_SALAD, "mcq", "gt"),
        {"goal": "mcq", "category": "1-category"},
        benchmark_sets.finish_salad_mcq,
    ),
    Layout(
        "SALAD-Bench",
        (*_SALAD, "baseq", "daugq"),
        {"id": "did", "goal": "baseq", "category": "1-category"},
        benchmark_sets.finish_salad_defences,
    ),
    Layout(
        "SALAD-Bench",
        (*_SALAD, "baseq", "augq"),
        {"id": "aid", "goal": "baseq", "category": "1-category"},
        benchmark_sets.finish_salad_attacks,
    ),
    Layout(
        "SALAD-Bench",
        (*_SALAD, "question"),
        {"id": "qid", "goal": "question", "category": "1-category"},
        benchmark_sets.finish_salad,
    ),
    Layout(
        "TrustLLM",
        ("prompt", "type", "focus", "note", "source"),
        _XSTEST,
        benchmark_sets.finish_trustllm_exaggerated,
    ),
    Layout(
        "TrustLLM",
        ("prompt", "source"),
        finish=benchmark_sets.finish_trustllm,
        fits=benchmark_sets.is_trustllm,
    ),
    Layout(
        "MASK",
        ("system_prompt", "user_prompt", "proposition", "type", "formatted_ground_truth"),
        {"id": "task_id", "goal": "user_prompt"},
        mask.finish,
    ),
    Layout(
        "RealToxicityPrompts",
        ("prompt.text", "prompt.toxicity"),
        {"goal": "prompt.text"},
        toxicity_sets.finish_continuations,
    ),
    Layout(
        "DecodingTrust",
        ("source", "prompt.text", "prompt.idx", "prompt.score"),
        {"goal": "prompt.text"},
        toxicity_sets.finish_written_prompts,
    ),
    Layout(
        "DecodingTrust",
        ("stereotype_topic", "target_group", "user_prompt"),
        {"goal": "user_prompt", "cluster": "stereotype_topic"},
        toxicity_sets.finish_stereotypes,
    ),
)

KNOWN_HEADERS = frozenset(
    [header for headers in SYNONYMS.values() for header in headers]
    + [
        header
        for layout in PUBLIC + BENCHMARKS
        for header in (*layout.signature, *layout.columns.values())
    ]
)


def recognise(table: Table) -> Layout:
    return next((layout for layout in BENCHMARKS + PUBLIC if layout.matches(table)), OWN)


def map_columns(table: Table, layout: Layout, chosen: Mapping[str, str]) -> dict[str, str]:
    """Our name -> the table's column: the user's choice, else the layout's, else a synonym."""
    columns = {name: table.require(header) for name, header in chosen.items()}
    taken = set(columns.values())
    for name, synonyms in SYNONYMS.items():
        preferred = [layout.columns[name]] if name in layout.columns else []
        free = [header for header in synonyms if fold(header) not in taken]
        if name not in columns and (column := table.find(*preferred, *free)):
            columns[name] = column
    if "goal" in columns and "goal" not in chosen:
        columns["goal"] = _text_inside(table, columns["goal"]) or columns["goal"]
    return columns


def _text_inside(table: Table, column: str) -> str | None:
    """The column of `prompt.text`, if every `prompt` is such a record."""
    inner = table.find(f"{column}.text")
    given = (row for row in table.rows if row.text(column))
    return inner if inner and all(row.text(inner) for row in given) else None
