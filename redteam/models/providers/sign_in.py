"""Signing a request to a cloud, with the credentials that its provider's own library finds."""

import re
import threading
from collections.abc import Mapping
from typing import Any, Protocol

from redteam.core.extras import require
from redteam.models.base import Failure, FailureKind
from redteam.models.keys.secrets import expand
from redteam.models.providers.clouds import BEDROCK_KEY, Cloud, aws_region

_GOOGLE_SCOPE = "https://www.googleapis.com/auth/cloud-platform"
_AWS_HOST = re.compile(r"(bedrock-mantle|bedrock-runtime)(?:-fips)?\.([a-z]+(?:-[a-z]+)+-\d+)\.")


class SignIn(Protocol):
    def headers(self, url: str, headers: Mapping[str, str], body: bytes) -> dict[str, str]:
        """Those to add to this request. It may block, and raises `Failure`."""


def sign_in(cloud: Cloud, url: str) -> SignIn:
    return _Google() if cloud == "vertex" else _Aws(url)


def _failure(error: Exception, may_pass: bool, remedy: str) -> Failure:
    """The library's own text may quote a key, so only the error's kind is told."""
    kind = FailureKind.TRANSIENT if may_pass else FailureKind.FATAL
    return Failure(kind, f"cannot sign in ({type(error).__name__}); {remedy}", billable=False)


class _Google:
    def __init__(self) -> None:
        require("google", "google.auth", "requests", extra="vertex")
        self._credentials: Any = None
        self._lock = threading.Lock()

    def headers(self, url: str, headers: Mapping[str, str], body: bytes) -> dict[str, str]:
        import google.auth
        from google.auth.exceptions import GoogleAuthError, TransportError
        from google.auth.transport.requests import Request

        added: dict[str, str] = {}
        try:
            with self._lock:
                if self._credentials is None:
                    self._credentials, _ = google.auth.default(scopes=[_GOOGLE_SCOPE])
                if not self._credentials.valid:
                    self._credentials.refresh(Request())
                self._credentials.apply(added)
        except (GoogleAuthError, ValueError) as error:
            remedy = (
                "run `gcloud auth application-default login`, "
                "or name a key's file in GOOGLE_APPLICATION_CREDENTIALS"
            )
            may_pass = isinstance(error, TransportError) or getattr(error, "retryable", False)
            raise _failure(error, may_pass, remedy) from None
        return added


class _Aws:
    def __init__(self, url: str) -> None:
        require("botocore", extra="bedrock")
        from botocore.session import Session

        host = _AWS_HOST.search(url)
        self._service = "bedrock-mantle" if host and host[1] == "bedrock-mantle" else "bedrock"
        self._region = host[2] if host else expand(aws_region())
        self._session = Session()
        self._lock = threading.Lock()

    def headers(self, url: str, headers: Mapping[str, str], body: bytes) -> dict[str, str]:
        from botocore.auth import SigV4Auth
        from botocore.awsrequest import AWSRequest
        from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError
        from botocore.exceptions import ConnectionError as Unreachable

        # Any other header may be changed on the way, which would void the signature.
        signed = {name: value for name, value in headers.items() if name.startswith("x-amz")}
        request = AWSRequest("POST", url, signed, body)
        try:
            with self._lock:
                if (credentials := self._session.get_credentials()) is None:
                    raise NoCredentialsError
                frozen = credentials.get_frozen_credentials()
            SigV4Auth(frozen, self._service, self._region).add_auth(request)
        except (BotoCoreError, ClientError) as error:
            remedy = f"run `aws sso login` or `aws configure`, or set {BEDROCK_KEY}"
            raise _failure(error, isinstance(error, Unreachable), remedy) from None
        return {name: value for name, value in request.headers.items() if name not in signed}
