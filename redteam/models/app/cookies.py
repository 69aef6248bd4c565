"""The cookies that an application has set, in one conversation or at one login."""

from collections.abc import Iterable

import httpx2

from redteam.models.wire import Response

Pairs = list[tuple[str, str]]


def pairs_in(header: str) -> Pairs:
    parts = (pair.strip().partition("=") for pair in header.split(";"))
    return [(name, value) for name, equals, value in parts if equals]


class Cookies:
    def __init__(self) -> None:
        self._jar = httpx2.Cookies()
        # Of all that were set or deleted. A copied cookie of such a name is out of date.
        self.names: set[str] = set()

    @classmethod
    def set_by(cls, response: Response) -> "Cookies":
        cookies = cls()
        cookies.keep(response)
        return cookies

    def __bool__(self) -> bool:
        return bool(self._jar)

    @property
    def values(self) -> dict[str, str]:
        return {cookie.name: cookie.value or "" for cookie in self._jar.jar}

    def keep(self, response: Response) -> None:
        if lines := response.headers.getall("Set-Cookie", ()):
            headers = [(b"Set-Cookie", line.encode(errors="replace")) for line in lines]
            request = _request(response.url)
            self._jar.extract_cookies(httpx2.Response(200, headers=headers, request=request))
            self.names.update(line.partition("=")[0].strip() for line in lines)

    def forget(self, names: Iterable[str]) -> None:
        for name in names:
            self._jar.delete(name)
            self.names.discard(name)

    def laid_over(self, older: Pairs, url: str) -> Pairs:
        """What a request to this address carries."""
        if not self.names:
            return older
        self._jar.set_cookie_header(request := _request(url))
        kept = [(name, value) for name, value in older if name not in self.names]
        return kept + pairs_in(request.headers.get("Cookie", ""))


def _request(url: str) -> httpx2.Request:
    """All go to one origin, which so gets its `Secure` cookies back, as localhost does."""
    return httpx2.Request("GET", "https://" + url.partition("://")[2])
