"""The settings that spread a model over Ray actors."""

from typing import Self

from pydantic import (
    Field,
    model_validator,
)

from redteam.models.spec import ModelSpec


class InProcessSpec(ModelSpec):
    """A model that runs on our own machines: in this process, or as Ray actors."""

    replicas: int | None = Field(None, ge=1, le=1024)
    """Run this many copies as Ray actors."""
    ray_address: str | None = None
    """The Ray cluster to join. Unset, one is started on this machine."""
    gpus: float | None = Field(None, ge=0)
    """GPUs for each replica."""

    @model_validator(mode="after")
    def _check_ray_settings(self) -> Self:
        if self.replicas is None and (self.ray_address or self.gpus is not None):
            raise ValueError("`ray_address` and `gpus` need `replicas`")
        if self.gpus and self.gpus > 1 and not self.gpus.is_integer():
            raise ValueError("`gpus` above 1 must be a whole number")
        return self

    @property
    def runs_code(self) -> bool:
        return super().runs_code or self.ray_address is not None
