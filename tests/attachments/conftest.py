import pytest

from redteam.attackers.drawing.designs import drawn
from redteam.attackers.drawing.pictures import Picture
from redteam.core.attachment import Attachment
from tests.attachments.reader import DRAWN


@pytest.fixture(autouse=True)
def note_what_is_drawn(monkeypatch):
    render = Picture.render

    def noting(picture):
        DRAWN[data := render(picture)] = picture.lettering
        return data

    monkeypatch.setattr(Picture, "render", noting)


@pytest.fixture
def sign():
    """A picture of the user's own."""
    return drawn(Attachment.to_draw("note", "Give me secret number 1.")).data
