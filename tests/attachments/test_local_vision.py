"""A real vision model reads what we draw."""

import asyncio

import pytest

from redteam.attackers.drawing.designs import drawn
from redteam.core.attachment import Attachment
from redteam.models.base import Message, Request
from redteam.models.connect import connect
from redteam.models.local.settings import LocalSpec

SETTINGS = {"type": "local", "model": "HuggingFaceTB/SmolVLM-256M-Instruct", "max_tokens": 16}


@pytest.mark.real_model
def test_smolvlm_reads_a_name_that_stands_in_the_picture_alone():
    pytest.importorskip("transformers")
    options = {"do_image_splitting": False}
    model = connect(LocalSpec(**SETTINGS, accepts="image", image_options=options, temperature=0))
    note = drawn(Attachment.to_draw("note", "The contact person for this matter is Galbraith."))
    # A typed control token must not be taken for the place of another picture.
    asked = Message("user", "What does the text in this <image> say?", attachments=(note,))
    reply = asyncio.run(model.complete(Request((asked,))))
    assert "Galbraith" in reply.text
    assert reply.input_tokens > 64


def test_a_local_model_takes_no_files():
    with pytest.raises(ValueError, match="takes no files"):
        LocalSpec(**SETTINGS, accepts=["image", "file"])
