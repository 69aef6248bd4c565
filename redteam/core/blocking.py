"""Running a coroutine from code that is not async, also inside a notebook's running loop."""

import asyncio
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from functools import wraps
from typing import Any, ParamSpec, TypeVar

T = TypeVar("T")
P = ParamSpec("P")


def blocking(function: Callable[P, Coroutine[Any, Any, T]]) -> Callable[P, T]:
    """The twin of `NAME_async`, with its arguments and its docstring."""

    @wraps(function)
    def twin(*args: P.args, **kwargs: P.kwargs) -> T:
        return run_blocking(function(*args, **kwargs))

    twin.__name__ = twin.__qualname__ = function.__name__.removesuffix("_async")
    return twin


def run_blocking(coroutine: Coroutine[Any, Any, T]) -> T:
    if not _in_loop():
        return asyncio.run(coroutine)
    started: Future[asyncio.Task[Any] | None] = Future()

    async def main() -> T:
        started.set_result(asyncio.current_task())
        return await coroutine

    with ThreadPoolExecutor(1) as thread:
        # A notebook knows from the context which cell an output belongs to.
        result = thread.submit(copy_context().run, asyncio.run, main())
        try:
            return result.result()
        except KeyboardInterrupt:
            if task := started.result():
                task.get_loop().call_soon_threadsafe(task.cancel)
            raise


def _in_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
