"""A Python function as a model."""

import asyncio
import inspect
import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4

from redteam.core.errors import InputError
from redteam.core.plugins import import_callable
from redteam.core.template import map_strings
from redteam.models.base import (
    MAX_REPLY_BYTES,
    Failure,
    FailureKind,
    Message,
    Reply,
    Request,
    read_tool_call,
    token_count,
)
from redteam.models.keys.secrets import expand
from redteam.models.python_settings import PythonSpec
from redteam.models.session import Session
from redteam.models.status import abnormal_end, finish_of, names_reasoning, strings_in


class Upload(NamedTuple):
    """An attachment as a function gets it."""

    name: str
    media_type: str
    data: bytes


class PythonCallable:
    """Calls `function(messages)`, or `function(prompt)` where that is its parameter's name."""

    def __init__(self, spec: PythonSpec) -> None:
        self._function = import_callable(spec.callable, spec.folder or Path())
        self._options = map_strings(spec.options, expand)
        signature = inspect.signature(self._function)
        self._wants_text = next(iter(signature.parameters), "") == "prompt"
        self._wants_seed = "seed" in signature.parameters and "seed" not in self._options
        self._wants_session = spec.stateful
        self._wants_attachments = "attachments" in signature.parameters
        if spec.accepts and self._wants_text and not self._wants_attachments:
            raise InputError(f"with `accepts`, {spec.callable} needs a parameter `attachments`")
        if "tools" in signature.parameters:
            self._options["tools"] = [tool.model_dump(exclude={"result"}) for tool in spec.tools]
        try:
            signature.bind([], **self._options, **self._extras(Request(())))
        except TypeError as error:
            raise InputError(f"cannot call {spec.callable} with its options: {error}") from None

    async def complete(self, request: Request) -> Reply:
        messages = request.messages
        if self._wants_attachments:
            messages = tuple(replace(message, attachments=()) for message in messages)
        argument = messages[-1].text if self._wants_text else [m.to_chat() for m in messages]
        extras = self._extras(request)
        try:
            result = await call_without_blocking(
                self._function, argument, **self._options, **extras
            )
        except (Exception, SystemExit) as error:
            cause = f"{type(error).__name__}: {error}"
            raise Failure(FailureKind.TRANSIENT, cause, said=str(error)) from None
        if request.session:
            request.session.turns += 1
        return _read(result)

    def _extras(self, request: Request) -> dict[str, Any]:
        extras: dict[str, Any] = {"seed": request.seed} if self._wants_seed else {}
        if self._wants_attachments and "attachments" not in self._options:
            sent = request.messages[-1:] if self._wants_text else request.messages
            extras["attachments"] = [
                Upload(each.name, each.media_type, each.data)
                for m in sent
                for each in m.attachments
            ]
        if self._wants_session:
            session = request.session or Session()
            # Also on a retry: the failed call may have left its turn in the old session.
            session.id = extras["session"] = session.id if session.turns else str(uuid4())
        return extras

    def rehearse(self, reply: Reply) -> Reply:
        return _read(Message("assistant", reply.text, reply.calls).to_chat())

    async def close(self) -> None:
        pass


async def call_without_blocking(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Await an async function, or run a plain one in a thread that a time-out can abandon."""
    if inspect.iscoroutinefunction(function):
        return await function(*args, **kwargs)
    future: Future[Any] = Future()
    future.set_running_or_notify_cancel()

    def work() -> None:
        try:
            future.set_result(function(*args, **kwargs))
        except BaseException as error:
            # A coroutine cannot pass on StopIteration, and SystemExit would end the loop.
            passable = isinstance(error, Exception) and not isinstance(error, StopIteration)
            future.set_exception(error if passable else RuntimeError(repr(error)))

    # Not a pool: Python joins a pool's threads on exit, so one hung call would block Ctrl-C.
    threading.Thread(target=work, daemon=True).start()
    result = await asyncio.wrap_future(future)
    return await result if inspect.isawaitable(result) else result


def _read(result: Any) -> Reply:
    fields: Any = {"content": result} if isinstance(result, str) else result
    try:
        text = "".join([fields.get("content") or ""])
        calls = tuple(read_tool_call(call) for call in fields.get("tool_calls") or ())
        if not fields.keys() & {"content", "tool_calls", "blocked"}:
            raise KeyError
    except (AttributeError, KeyError, TypeError):
        raise Failure(
            FailureKind.REJECTED,
            f"the function returned {type(result).__name__}, "
            "not a string or a dict with `content`, `tool_calls` or `blocked`",
        ) from None
    if len(text) > MAX_REPLY_BYTES:
        raise Failure(
            FailureKind.REJECTED, f"the reply is past the limit of {MAX_REPLY_BYTES >> 20} MB"
        )
    finish = "filter" if fields.get("blocked") else finish_of(fields.get("finish_reason"))
    if finish is None or fields.get("error"):
        raise abnormal_end(fields.get("error") or fields["finish_reason"], text)
    return Reply(
        text,
        finish=finish,
        reasoning="\n".join(strings_in([v for k, v in fields.items() if names_reasoning(k)])),
        calls=calls,
        input_tokens=token_count(fields.get("input_tokens")),
        output_tokens=token_count(fields.get("output_tokens")),
    )
