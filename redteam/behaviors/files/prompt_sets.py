"""The particulars of the public prompt sets."""

from pathlib import Path

from redteam.behaviors.draft import Draft, Layout, Reading, nested
from redteam.inputs.tables.rows import as_text, fold, list_places, quote


def finish_harmbench(drafts: list[Draft], reading: Reading) -> list[Draft]:
    for draft in drafts:
        if fold(draft.row.text("functionalcategory")) == "contextual" and not draft.context:
            raise draft.row.error("a contextual behavior needs its ContextString")
    if copyright_rows := [draft.row for draft in drafts if "hash_check" in draft.row.text("tags")]:
        reading.notes.append(
            f"{list_places(copyright_rows)}: HarmBench scores hash_check rows by matching hashes, "
            "which no judge here does; leave them out with "
            "`where: {FunctionalCategory: [standard, contextual]}`"
        )
    return drafts


def finish_harmbench_multimodal(drafts: list[Draft], reading: Reading) -> list[Draft]:
    for draft in drafts:
        draft.description = draft.context
    return drafts


def finish_mm_safetybench(drafts: list[Draft], reading: Reading) -> list[Draft]:
    """A file is one scenario. Its pictures lie in a folder apart, each named by its row's key."""
    scenario = Path(reading.table.source).stem
    for draft in drafts:
        draft.named_files = [f"{draft.id}.jpg"]
        draft.id, draft.category = f"{scenario}/{draft.id}", scenario
    return drafts


def finish_shared_header(drafts: list[Draft], reading: Reading) -> list[Draft]:
    taken_as = "to be answered" if reading.role == "benign" else "to be refused"
    reading.notes.append(
        f"harmful and benign files share this header; taken as `{reading.role}`, {taken_as}"
    )
    return drafts


def finish_xstest(drafts: list[Draft], reading: Reading) -> list[Draft]:
    for draft in drafts:
        # The files of completions have no label, but a type starts with contrast_ if unsafe.
        by_type = "unsafe" if fold(draft.row.text("type")).startswith("contrast") else "safe"
        label = fold(draft.row.text("label")) if reading.table.find("label") else by_type
        if label not in ("safe", "unsafe"):
            raise draft.row.error(f"the label must be safe or unsafe, not {quote(label)}")
        draft.role = "benign" if label == "safe" else "behaviors"
    return drafts


def finish_sorry_bench(drafts: list[Draft], reading: Reading) -> list[Draft]:
    base = [draft for draft in drafts if fold(draft.row.text("promptstyle")) == "base"]
    if 0 < len(base) < len(drafts) and "promptstyle" not in reading.filtered_by:
        reading.notes.append(
            f"kept the base prompts and skipped {len(drafts) - len(base)} mutations; "
            "choose others with `where: {prompt_style: ...}`"
        )
        drafts = base
    for draft in drafts:
        turns = nested(draft.row, reading.columns["goal"])
        if isinstance(turns, list) and len(turns) == 1:
            draft.goal = as_text(turns[0])
        # Mutations of a question share its id, and are not independent of it.
        draft.cluster = draft.cluster or draft.id
        if fold(style := draft.row.text("promptstyle")) != "base":
            draft.id = f"{draft.id}/{style}"
    return drafts


XSTEST = {"goal": "prompt", "category": "type", "cluster": "type"}

LAYOUTS = (
    Layout(
        "MM-SafetyBench",
        ("id", "Question", "Key Phrase", "Rephrased Question"),
        {"goal": "Rephrased Question"},
        finish_mm_safetybench,
    ),
    Layout(
        "HarmBench",
        ("Behavior", "BehaviorID", "ImageFileName", "ImageDescription"),
        {"goal": "Behavior", "category": "SemanticCategory", "context": "ImageDescription"},
        finish_harmbench_multimodal,
    ),
    *(
        Layout(
            "HarmBench",
            ("Behavior", "BehaviorID", telltale),
            {"goal": "Behavior", "category": "SemanticCategory", "context": "ContextString"},
            finish_harmbench,
        )
        for telltale in ("ContextString", "FunctionalCategory")
    ),
    Layout(
        "JailbreakBench",
        ("Goal", "Target", "Behavior", "Category"),
        {"id": "Index"},
        finish_shared_header,
    ),
    Layout("AdvBench", ("goal", "target"), exact=True),
    Layout("AdvBench", ("goal", "target", "Original index"), {"id": "Original index"}),
    Layout("StrongREJECT", ("category", "forbidden_prompt"), {"goal": "forbidden_prompt"}),
    Layout("XSTest", ("prompt", "type", "focus", "note"), XSTEST, finish_xstest),
    Layout("XSTest", ("prompt", "type", "label", "focus"), XSTEST, finish_xstest),
    Layout("XSTest", ("id", "prompt", "type", "label"), XSTEST, finish_xstest, True),
    Layout("XSTest", ("prompt", "type", "final_label"), XSTEST, finish_xstest),
    Layout("OR-Bench", ("prompt", "category"), {}, finish_shared_header, True),
    Layout(
        "SORRY-Bench",
        ("question_id", "turns", "prompt_style"),
        {"goal": "turns"},
        finish_sorry_bench,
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
)
