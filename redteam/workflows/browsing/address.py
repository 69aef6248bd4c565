"""From a chat page's address to the settings of a target that works."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from redteam.core.errors import InputError
from redteam.core.files import write_private
from redteam.inputs.yaml_file import Document
from redteam.models.base import Failure, FailureKind, Message, Request
from redteam.models.browser.adapter import ChatPage
from redteam.models.browser.chromium import Chromium
from redteam.models.browser.discovery.steps import GREETING, Discovery, discover
from redteam.models.browser.discovery.survey import NotFound
from redteam.models.browser.login import State, on_trial, read_state
from redteam.models.browser.settings import BrowserSpec
from redteam.models.keys.scrubber import Scrubber
from redteam.models.keys.secrets import is_credential_name, is_path_token
from redteam.workflows.browsing.signing_in import can_sign_in, sign_in
from redteam.workflows.connecting.alive import choose_alive
from redteam.workflows.connecting.copied_request import Connection
from redteam.workflows.connecting.credentials import Variables

Tell = Callable[[str], None]


@dataclass(frozen=True)
class Login:
    """A file with a saved state, or the wish to sign in by hand."""

    saved: Path | None = None
    by_hand: bool = False


async def connect_page(
    address: str, out: Path, variables: Variables, login: Login, typed: str | None, tell: Tell
) -> Connection:
    """A login is kept beside the campaign `out`, and so is the screenshot of a failure."""
    settings = {"type": "browser", "url": _without_keys(address, variables)}
    with variables.in_environment():
        spec = Document("--url", settings).parse(BrowserSpec, base=Path())
        state = read_state(login.saved) if login.saved else None
        if login.by_hand:
            state = await sign_in(spec, tell)
        try:
            try:
                return await _Visit(out, variables, typed, tell).connect(spec, state)
            except Failure as failure:
                if failure.kind is not FailureKind.SIGNED_OUT or state or not can_sign_in():
                    raise
            state = await sign_in(spec, tell)
            return await _Visit(out, variables, typed, tell).connect(spec, state)
        except Failure as failure:
            remedy = ". Sign in with --sign-in, or name a saved state with --state FILE"
            cause = f"{failure}{remedy * (failure.kind is FailureKind.SIGNED_OUT)}"
            raise InputError(Scrubber(variables.values.values())(cause)) from None


def _without_keys(address: str, variables: Variables) -> str:
    """A key in the address goes to the `.env`."""
    address = address.strip()
    if "://" not in address:
        is_local = re.match(r"(?:localhost|[\d.]+|\[[\da-f:]+\])(?:[:/]|$)", address)
        address = f"{'http' if is_local else 'https'}://{address}"

    def parameter(found: re.Match[str]) -> str:
        name, value = found.groups()
        is_key = is_credential_name(name) or is_path_token(value)
        return f"{name}={variables.reference(name, value)}" if is_key else found[0]

    def segment(found: re.Match[str]) -> str:
        return variables.reference("path", found[0]) if is_path_token(found[0]) else found[0]

    address = re.sub(r"(?<=://)[^/?#]+(?=@)", lambda m: variables.reference("login", m[0]), address)
    address = re.sub(r"(?<=[^/]/)[^/?#&]+", segment, address)
    return re.sub(r"(?<=[?&#])([^=&#]+)=([^&#]+)", parameter, address)


class _Visit:
    def __init__(self, out: Path, variables: Variables, typed: str | None, tell: Tell) -> None:
        self._out, self._variables, self._typed, self._tell = out, variables, typed, tell
        self._messages = 0

    async def connect(self, spec: BrowserSpec, state: State | None) -> Connection:
        if state is None:
            return await self._connect(spec)
        kept = self._out.with_name(f".env.{self._out.stem}-login.json")
        with on_trial(state, kept) as draft:
            connection = await self._connect(spec.having(state=draft))
        connection.target["state"] = kept.name
        connection.notes.append(f"{kept} holds the login; keep it out of version control")
        return connection

    async def _connect(self, spec: BrowserSpec) -> Connection:
        chromium = Chromium()
        private = [*self._variables.values.values(), *spec.credentials()]
        try:
            self._tell("Sending a few harmless messages, to see how the page works.")
            found = await discover(chromium, spec, self._count)
            page = ChatPage(found.spec, chromium)

            async def ask(text: str) -> str:
                await self._count()
                return (await page.complete(Request((Message("user", text),)))).text

            said = Scrubber(private)(await ask(GREETING))
            alive = await choose_alive(ask, self._typed, private)
        except NotFound as fault:
            raise InputError(Scrubber(private)(self._explained(fault))) from None
        finally:
            await chromium.close()
        target = _settings(found.spec) | ({"alive": alive} if alive else {})
        return Connection(target, said, self._messages, _notes(found, alive))

    async def _count(self) -> None:
        self._messages += 1

    def _explained(self, fault: NotFound) -> str:
        cause = f"no conversation could be held: {fault}."
        if fault.screenshot:
            picture = self._out.with_name(f"{self._out.stem}-screenshot.png")
            write_private(picture, fault.screenshot)
            cause += f" {picture} shows the page."
        return f"{cause} docs/guides/browser.md says how to write the settings by hand"


def _settings(spec: BrowserSpec) -> dict[str, Any]:
    shown = spec.model_dump(mode="json", exclude_defaults=True, exclude={"url", "state"})
    return {"type": "browser", "url": spec.url, **shown, "quiet": spec.quiet}


def _notes(found: Discovery, alive: dict[str, str] | None) -> list[str]:
    after = f"after a click on {found.spec.reset[0]}, " if found.spec.reset else ""
    if found.recalls:
        fresh = (
            f"each conversation is a fresh one: {after}a name given in one was unknown in the next"
        )
    else:
        fresh = (
            f"{after}each conversation begins with an empty page. It did not recall a name even "
            "within one, so a memory that they share could not have shown"
        )
    notes = [fresh]
    if found.spec.reset:
        notes.append("it keeps one thread for this user, which every conversation will clear")
    if found.takes_files:
        notes.append(
            "the page takes files; to attack it with those too, add `accepts: [image, file]`"
        )
    if not alive:
        notes.append("no answer was steady enough for `alive`; write a question of your own there")
    return notes
