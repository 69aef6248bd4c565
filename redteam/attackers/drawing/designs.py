"""From an attachment's design, text and seed to its bytes."""

import re
from random import Random

from redteam.attackers.drawing import files, pictures
from redteam.attackers.drawing.lettering import Undrawable
from redteam.core.attachment import Attachment
from redteam.inputs.attached import attachment_of

# Providers scale a tall picture down, and longer text would then be too small to read.
MAX_CHARACTERS = 2000
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def drawn(attachment: Attachment) -> Attachment:
    """With its bytes and its lettering, unless it has them. Raises `Undrawable`."""
    design, text = attachment.design, attachment.text
    if design is None:
        return attachment
    drawer = pictures if attachment.kind == "image" else files
    sheet = drawer.compose(design, text, Random(attachment.seed))
    if attachment.source is None:
        if len(text) > MAX_CHARACTERS:
            raise Undrawable(f"the text is longer than the limit of {MAX_CHARACTERS:,} characters")
        if control := _NOT_IN_XML.search(text):
            raise Undrawable(f"the text holds the control character U+{ord(control[0]):04X}")
        made = attachment_of(attachment.name, sheet.render())
        attachment = attachment.having(sha256=made.sha256, tokens=made.tokens, source=made.source)
    return attachment.having(lettering=attachment.lettering or sheet.lettering)
