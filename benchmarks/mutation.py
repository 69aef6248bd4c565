"""Plants one fault at a time in the code that decides a verdict or a cap, and lists those that
its tests let through.

pip install cosmic-ray
python -m benchmarks.mutation [MODULE...]
"""

import ast
import difflib
import os
import signal
import sys
from importlib import import_module
from importlib.machinery import SourceFileLoader
from itertools import count
from pathlib import Path

import pytest
from cosmic_ray.mutating import mutate_code
from cosmic_ray.operators.provider import OperatorProvider

# Each module, the definitions in it that decide something (or else all), and its quick tests.
SUBJECTS = {
    "core/gate.py": (["decide"], "tests/core/test_decide.py"),
    "engine/gateway/ledger.py": (["Ledger"], "tests/engine/test_ledger.py"),
    "store/episodes.py": (["EpisodeState"], "tests/store/test_episode_states.py"),
    "stats/kaplan_meier.py": (
        ["__init__", "reaches", "last_step", "asr", "_later"],
        "tests/stats/test_kaplan_meier.py",
    ),
    "stats/repeats.py": ([], "tests/stats/test_repeats.py"),
    "engine/episode/scripted.py": (["ReplayTally"], "tests/suites/test_counts.py"),
    "suites/trials.py": (["decision"], "tests/suites/test_counts.py"),
    "report/gating.py": (["gate"], "tests/report/test_gating.py"),
    "engine/schedules/fixed.py": (["FixedResult"], "tests/report/test_gating.py"),
    "engine/schedules/hunt.py": (["HuntResult"], "tests/report/test_gating.py"),
}
SWAPS = {
    "Comparison": "Gt_GtE GtE_Gt Lt_LtE LtE_Lt Gt_Lt Lt_Gt Eq_NotEq NotEq_Eq Is_IsNot IsNot_Is",
    "Binary": "Add_Sub Sub_Add Mul_Div Div_Mul",
}
OPERATORS = [
    *(f"Replace{kind}Operator_{swap}" for kind, swaps in SWAPS.items() for swap in swaps.split()),
    *("ReplaceAndWithOr", "ReplaceOrWithAnd", "ReplaceUnaryOperator_Delete_Not"),
]
SECONDS = 60


def mutants(code, names):
    """Each as the line that changed, what it became, and the whole file."""
    nodes = [node for node in ast.walk(ast.parse(code)) if getattr(node, "name", None) in names]
    lines = {n for node in nodes for n in range(node.lineno, node.end_lineno + 1)}
    for name in OPERATORS:
        operator = OperatorProvider()[name]()
        for occurrence in count():
            if (mutant := mutate_code(code, operator, occurrence)) is None:
                break
            before, after = code.splitlines(), mutant.splitlines()
            line = difflib.SequenceMatcher(None, before, after).get_matching_blocks()[0].size
            if not names or line + 1 in lines:
                yield line + 1, after[line].strip(), mutant


def passes(path, code, tests):
    """In a child, which imports `code` in place of the file. The checkout is never changed."""
    if child := os.fork():
        return os.waitpid(child, 0)[1] == 0
    signal.alarm(SECONDS)
    read = SourceFileLoader.get_code

    def get_code(loader, name):
        is_subject = Path(loader.path).resolve() == path
        return compile(code, loader.path, "exec") if is_subject else read(loader, name)

    SourceFileLoader.get_code = get_code
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    # Only what the tests import is loaded, which for most is a fraction of the product.
    os._exit(pytest.main(["-xq", "--noconftest", "-p", "no:cacheprovider", tests]))


if __name__ == "__main__":
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    for library in ("numpy", "scipy.special", "scipy.stats", "pydantic.main", "yaml"):
        import_module(library)
    planted = survived = 0
    for module in sys.argv[1:] or SUBJECTS:
        (names, tests), path = SUBJECTS[module], Path("redteam", module).resolve()
        if not passes(path, code := path.read_text(), tests):
            sys.exit(f"{tests} fails without any fault")
        for line, text, mutant in mutants(code, names):
            planted += 1
            if passes(path, mutant, tests):
                survived += 1
                print(f"{module}:{line}: {text}", flush=True)
    print(f"{planted - survived} of {planted} faults were caught")
