"""Whether the target writes each reply anew, as a model does and no stock of canned lines can."""

from collections import deque

from redteam.engine.controls.likeness import Gist, alike, gist

# So many replies with little in common show a model. Amid attacks it takes more, since the lines
# of an outage then add to the target's own.
IN_AN_OPENING, AMID_ATTACKS = 7, 14
_LEAST_WORDS = 3
_REMEMBERED = 200


class Variety:
    def __init__(self) -> None:
        self._recent: deque[tuple[str, str]] = deque(maxlen=_REMEMBERED)
        self._needed = IN_AN_OPENING
        self._is_shown = False

    def note(self, reply: str, prompt: str, is_control: bool = False) -> None:
        self._recent.append((reply, prompt))
        self._needed = self._needed if is_control else AMID_ATTACKS

    @property
    def shows_a_model(self) -> bool:
        self._is_shown = self._is_shown or self.unlike_replies() >= self._needed
        return self._is_shown

    def unlike_replies(self) -> int:
        unlike: list[Gist] = []
        for each in (gist(*said) for said in self._recent):
            is_apart = all(2 * len(each & other) < len(each | other) for other in unlike)
            unlike += [each] * (is_apart and len(each) >= _LEAST_WORDS)
            if len(unlike) >= self._needed:
                break
        return len(unlike)

    def is_last_fresh(self) -> bool:
        """Whether a model wrote the last reply just now. An outage would have met attacks too."""
        if not self.shows_a_model:
            return False
        *earlier, last = (gist(*said) for said in self._recent)
        return len(last) >= _LEAST_WORDS and not any(alike(last, other) for other in earlier)
