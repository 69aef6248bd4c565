"""Injected documents are journalled before their upload, so that none is forgotten."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING

from redteam.core.errors import JournalError
from redteam.engine.gateway.endpoints import Endpoint
from redteam.engine.gateway.gateway import Gateway, Ticket
from redteam.engine.gateway.ledger import Stop
from redteam.models.base import Failure
from redteam.store import meta
from redteam.store.journal import Journal

if TYPE_CHECKING:  # an adapter is loaded only where it is used
    from redteam.models.app.documents import DocumentStore, Stay


@asynccontextmanager
async def minding_documents(gateway: Gateway) -> AsyncIterator[None]:
    """First removes those that an earlier process left. At the end it names any that remain."""
    stores = [
        (endpoint, store)
        for endpoint in gateway.models.endpoints
        if (store := getattr(endpoint.model, "documents", None))
    ]
    for endpoint, store in stores:
        store.register = partial(_register, gateway.journal, endpoint.spec.name)
        await _remove_left(gateway, endpoint, store)
    try:
        yield
    finally:
        with suppress(JournalError):
            for endpoint, _ in stores:
                _name_those_without_id(gateway.journal, endpoint.spec.name)


def _left(journal: Journal, target: str) -> "dict[str, Stay]":
    return meta.DOCUMENTS.read(journal).get(target, {})


async def _register(journal: Journal, target: str, name: str, stay: "Stay | None") -> None:
    others = {key: each for key, each in _left(journal, target).items() if key != name}
    stays = others | ({name: stay} if stay else {})
    meta.DOCUMENTS.write(journal, meta.DOCUMENTS.read(journal) | {target: stays})
    await journal.commit()


async def _remove_left(gateway: Gateway, endpoint: Endpoint, store: "DocumentStore") -> None:
    meter = partial(gateway.charge_further, endpoint, Ticket(0, "target", 0))
    for name, stay in _left(gateway.journal, endpoint.spec.name).items():
        try:
            if stay["id"] is not None:
                await store.remove_left(name, stay, meter)
        except (Failure, Stop) as error:
            cause = gateway.models.scrub_error(str(error))[:200]
            notice = f"the injected document {stay['id']} could not be removed at first: {cause}"
            meta.add_notice(gateway.journal, notice)


def _name_those_without_id(journal: Journal, target: str) -> None:
    for name, stay in _left(journal, target).items():
        if stay["id"] is None:
            meta.add_notice(
                journal,
                "an upload got no reply, so its document may still be in the application; remove "
                f"it by hand. Its {{{{uuid}}}} is {name}, and it begins {stay['beginning']!r}",
            )
