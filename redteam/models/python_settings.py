"""The settings of a Python function that stands for a model."""

import inspect
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import (
    Field,
)

from redteam.core.handed_over import may_judge_a_suite
from redteam.core.plugins import import_callable
from redteam.models.fields import (
    Body,
    Folder,
)
from redteam.models.keys import secrets
from redteam.models.replicas.settings import InProcessSpec
from redteam.models.status import strings_in


class PythonSpec(InProcessSpec):
    takes_tools = True

    callable: str = Field(pattern=r"^.+[:.]\w+$")
    """`file.py:name` or `package.module:name`."""
    options: Body = Field(default_factory=dict)
    """Keyword arguments for it."""
    folder: Folder = Field(None, validate_default=True, exclude=True)
    """Where it is looked for first. Unset, beside the YAML file."""

    @property
    def name(self) -> str:
        return f"python:{self.callable}"

    def functions(self) -> dict[str, Callable[..., Any]]:
        if self.replicas:  # it runs on Ray, and need not load here
            return {}
        return {self.callable: import_callable(self.callable, self.folder or Path())}

    @cached_property
    def parameters(self) -> list[str]:
        function = self.functions().get(self.callable)
        return list(inspect.signature(function).parameters) if function else []

    @property
    def stateful(self) -> bool:
        return self.parameters[:1] == ["prompt"] and "session" in {*self.parameters} - {
            *self.options
        }

    @property
    def forgets(self) -> bool:
        return self.parameters[:1] == ["prompt"] and not self.stateful

    def own_texts(self) -> list[str]:
        return [*super().own_texts(), *map(secrets.expand, strings_in(self.options))]

    def credentials(self) -> list[str]:
        return list(secrets.secrets_in(self.options))

    @property
    def runs_code(self) -> bool:
        return super().runs_code or bool(self.replicas) or not may_judge_a_suite(self.callable)

    def why_no_call_shows(self, tool: str) -> None:
        """A function may report calls of tools that it was not given."""
