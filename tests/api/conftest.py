import pytest


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def forget(monkeypatch):
    """Makes the API know no more than a new process would."""

    def anew():
        for table in ("functions._OF_FOLDER", "running._STUDIES", "suites._EXPORTED"):
            monkeypatch.setattr(f"redteam.api.{table}", {})

    return anew
