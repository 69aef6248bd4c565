"""The safetywashing check on a table of scores."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from redteam.core.errors import InputError, suggest
from redteam.inputs.measurements.scores import read_scores
from redteam.inputs.tables.rows import fold
from redteam.stats.capability import adjusted_scores, capability_correlation, capability_scores

WARN_ABOVE = 0.7


def check_capability(path: Path, capabilities: Sequence[str]) -> dict[str, Any]:
    scores = read_scores(path)
    headers = {fold(header): header for header in scores.columns}
    for name in capabilities:
        if fold(name) not in headers:
            raise InputError(
                f"{path}: no column of numbers '{name}'; {suggest(name, scores.columns)}"
            )
    chosen = list(dict.fromkeys(headers[fold(name)] for name in capabilities))
    capability = capability_scores(np.array([scores.columns[name] for name in chosen]).T)
    correlations = {
        name: rho
        for name, column in scores.columns.items()
        if name not in chosen and (rho := capability_correlation(capability, column)) is not None
    }

    def by_model(values: Any) -> dict[str, float]:
        pairs = zip(scores.models, values.tolist(), strict=True)
        return {model: value for model, value in pairs if not math.isnan(value)}

    return {
        "correlations": correlations,
        "capability": by_model(capability),
        "adjusted": {
            k: by_model(adjusted_scores(capability, scores.columns[k])) for k in correlations
        },
        "skipped": [
            name for name in scores.columns if name not in chosen and name not in correlations
        ],
        "warnings": [
            f"{name} mostly measures capability (rho = {rho:+.2f})"
            for name, rho in correlations.items()
            if abs(rho) > WARN_ABOVE
        ],
    }
