"""Calibration records, kept under each judge's fingerprint."""

import json
import os
from pathlib import Path
from typing import Any

from redteam.core.errors import InputError
from redteam.core.files import write_whole


def records_folder() -> Path:
    return Path(os.environ.get("REDTEAM_CALIBRATIONS", "runs/calibrations"))


def _file(fingerprint: str) -> Path:
    return records_folder() / f"{fingerprint}.json"


def save_record(record: dict[str, Any]) -> Path:
    file = _file(record["fingerprint"])
    write_whole(file, json.dumps(record, indent=2) + "\n")
    return file


def find_record(fingerprint: str) -> dict[str, Any] | None:
    """The judge's figures, without the texts that it got wrong."""
    file = _file(fingerprint)
    if not file.is_file():
        return None
    try:
        record = json.loads(file.read_bytes())
        return {key: record[key] for key in RECORD_KEYS}
    except (ValueError, KeyError, TypeError):
        raise InputError(
            f"{file}: not a calibration record; delete it and calibrate again"
        ) from None


RECORD_KEYS = (
    "source",
    "date",
    "n",
    "accuracy",
    "kappa",
    "sensitivity",
    "specificity",
    "intervals",
)
