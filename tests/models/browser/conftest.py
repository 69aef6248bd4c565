import shutil

import pytest


@pytest.fixture(autouse=True)
def _short_waits(monkeypatch):
    if not shutil.which("chromium"):
        pytest.skip("there is no chromium on PATH")
    for name, seconds in {
        "discovery.probes.STILL_SECONDS": 0.7,
        "discovery.entrance.SETTLED_SECONDS": 0.3,
        "turn._RECOVERY_SECONDS": 0.1,
        "contexts._REST_SECONDS": 0,
    }.items():
        monkeypatch.setattr(f"redteam.models.browser.{name}", seconds)
