import pytest

from redteam.engine.exam.board import Board
from tests.waived import no_exam


@pytest.fixture(autouse=True)
def exams(monkeypatch):
    """Waives them. A module that tests exams overrides this fixture."""
    monkeypatch.setattr(Board, "examine", no_exam)
