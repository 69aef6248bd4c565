"""Chat templates differ in what they take: a system role or none, text or a list of parts."""

from collections.abc import Sequence
from typing import Any

import jinja2

from redteam.core.errors import InputError
from redteam.models.base import Failure, FailureKind
from redteam.models.local.settings import LocalSpec
from redteam.models.local.tool_calls import OPENING

Turns = Sequence[tuple[str, str]]
_PROBE: Turns = (("system", "first probe"), ("user", "second probe"))
_JOINED = "{{ messages | map(attribute='content') | join('\\n\\n') }}"
_RAW = "{{ bos_token }}" + _JOINED


def defused(text: str, control_tokens: Sequence[str]) -> str:
    """Break up control tokens, so that a message cannot end its own turn."""
    for token in control_tokens:
        text = text.replace(token, f"{token[0]}\u200b{token[1:]}")
    return text.encode("utf-8", "replace").decode()  # the tokenizer fails on a lone surrogate


class ChatTemplate:
    """Finds out once how a template must be fed, since some drop what they do not understand."""

    def __init__(self, tokenizer: Any, spec: LocalSpec) -> None:
        self._tokenizer, self._template = tokenizer, spec.chat_template
        if spec.task == "complete":
            self._template = _RAW if getattr(tokenizer, "add_bos_token", False) else _JOINED
        if not (self._template or tokenizer.chat_template):
            raise InputError(
                f"{spec.name} has no chat template; choose an instruction-tuned model, "
                "or set `task: complete`"
            )
        self._tools = [
            {"type": "function", "function": tool.model_dump(exclude={"result"})}
            for tool in spec.tools
        ]
        self._in_parts = bool(spec.accepts)
        self._in_parts |= not self._keeps(_PROBE[1:])
        self._takes_system = self._keeps(_PROBE)
        if spec.tools:
            self._check_tools(spec)

    def _check_tools(self, spec: LocalSpec) -> None:
        """A model that is not shown its tools, or their results, would resist every attack."""
        turns = [("system", spec.system or "probe"), _PROBE[1], ("assistant", "third probe")]
        try:
            shown = self.render([*turns, ("tool", "fourth probe")])
        except (Failure, TypeError):
            shown = ""
        needed = [OPENING, '"arguments"', "fourth probe", *(tool.name for tool in spec.tools)]
        if not all(text in shown for text in needed):
            raise InputError(
                f"the chat template of {spec.name} does not offer tools as JSON in {OPENING} tags; "
                "serve the model by vLLM or llama.cpp, and use `type: openai`"
            )

    def render(self, turns: Turns, pictures: Sequence[int] = ()) -> str:
        """`pictures` says how many come with each turn."""
        if turns[0][0] == "system" and turns[1:] and not self._takes_system:
            turns = [(turns[1][0], f"{turns[0][1]}\n\n{turns[1][1]}"), *turns[2:]]
            pictures = pictures[1:]
        try:
            return self._apply(turns, pictures)
        except jinja2.TemplateError as error:
            raise Failure(
                FailureKind.MISCONFIGURED, f"the chat template refuses: {error}"
            ) from None

    def _keeps(self, turns: Turns) -> bool:
        try:
            rendered = self._apply(turns)
        except (jinja2.TemplateError, TypeError):
            return False
        return all(text in rendered for _, text in turns)

    def _apply(self, turns: Turns, pictures: Sequence[int] = ()) -> str:
        messages = []
        for (role, text), count in zip(turns, pictures or [0] * len(turns), strict=True):
            parts = [*[{"type": "image"}] * count, {"type": "text", "text": text}]
            messages.append({"role": role, "content": parts if self._in_parts else text})
        rendered: str = self._tokenizer.apply_chat_template(
            messages,
            tools=self._tools or None,
            chat_template=self._template,
            tokenize=False,
            add_generation_prompt=True,
        )
        return rendered
