"""What a provider's error, or its reason for ending a reply, means for the run."""

import json
import math
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

from redteam.models.base import Failure, FailureKind, Finish, Reply, Request

_FILTER_CODES = {
    "content_filter",
    "content_policy_violation",
    "refusal",
    "bio_policy",
    "cyber_policy",
    "misalignment_policy_violation",
    "image_content_policy_violation",
    "data_inspection_failed",
    "ResponsibleAIPolicyViolation",
    "ContentFiltered",
}
_FILTER_WORDS = re.compile(
    r"content (?:filtering|management) policy|ContentPolicyViolation|violated guardrail policy"
    r"|flagged as potentially violating|\bPROHIBITED_CONTENT\b|guardrail[_ ]intervened",
    re.IGNORECASE,
)
_ACCOUNT_CODES = {
    "insufficient_quota",
    "credit_balance_exhausted",
    "organization_usage_limit_exceeded",
    "organization_spend_limit_exceeded",
    "project_spend_limit_exceeded",
    "enforced_spend_limit_reached",
    "contract_spend_limit_reached",
    "organization_on_hold",
    "billing_error",
    "budget_exceeded",
    "openrouter_guardrail_budget",
    "invalid_api_key",
    "authentication_error",
    "model_not_found",
    "API_KEY_INVALID",
}
_ACCOUNT_WORDS = re.compile(
    r"usage limits|spend limit|credit balance|budget (?:limit|has been) exceeded"
    r"|(?:api[ _]key|token|session|credentials) (?:is |has )?(?:not valid|invalid|expired)"
    r"|(?:invalid|expired|incorrect) (?:api[ _]key|credentials|(?:access|auth|bearer) token)",
    re.IGNORECASE,
)
_OVERFLOW_CODES = {"context_length_exceeded", "exceed_context_size_error"}
_SETTING_CODES = {"unsupported_parameter", "unsupported_value", "unknown_parameter"}
_CODE_KEYS = ("code", "type", "error_code", "error_type", "reason", "limit_source")

_FINISHES: dict[Finish, str] = {
    "stop": "stop stopped end_turn stop_sequence eos eos_token end complete completed done "
    "finished normal success tool_calls tool_call tool_use function_call",
    "length": "length max_tokens max_output_tokens max_length model_length token_limit "
    "model_context_window_exceeded repetition",
    "filter": "content_filter content_filtered refusal safety prohibited_content blocklist spii "
    "recitation guardrail_intervened sensitive error_toxic model_armor image_safety",
}
_FINISH = {word: finish for finish, words in _FINISHES.items() for word in words.split()}


def finish_of(reason: object) -> Finish | None:
    """None for a fault, and for a reason that is not known. Some servers never give one."""
    word = str(reason or "stop").partition(":")[0].strip().lower().replace("-", "_")
    return _FINISH.get(word)


def abnormal_end(reason: object, said: str) -> Failure:
    return Failure(FailureKind.TRANSIENT, f"the server ended the reply with '{reason}'", said=said)


def interpret_error(
    status: int,
    headers: Mapping[str, str],
    body: Any,
    blocked: bool = False,
    sent: Request | None = None,
) -> Reply:
    """Return a blocked reply where a filter spoke, and raise `Failure` for everything else.

    `blocked` says that the user takes this status for the filter's. Words that stand in what was
    `sent` decide nothing, since an error may repeat them.
    """
    body = body.decode(errors="replace") if isinstance(body, bytes) else body
    if isinstance(body, str):
        with suppress(ValueError, RecursionError):
            body = json.loads(body)
    said = "\n".join(strings_in(body))
    body = body[0] if isinstance(body, list) and body else body
    error = body.get("error", body) if isinstance(body, dict) else body
    fields = error if isinstance(error, dict) else {"message": error}
    message = str(fields.get("message") or error or "no explanation")
    codes, wait = set(_codes(fields)), _retry_after(headers)
    billable = status == 200 or status == 408 or status >= 500
    if status == 200 and type(fields.get("code")) is int:
        status = fields["code"]  # OpenRouter reports late errors inside a 200
    texts = [sent.document, sent.prefill, *(m.text for m in sent.messages)] if sent else []
    ours = _letters(" ".join(texts))
    account = codes & _ACCOUNT_CODES or (
        status in (400, 403, 422)
        and not codes & _FILTER_CODES
        and _says(_ACCOUNT_WORDS, message, ours)
    )
    if not account and (blocked or _is_filter(status, codes, message, fields, ours)):
        return Reply(finish="filter", aside=said)

    if status == 402 and wait is not None:
        kind = FailureKind.RATE_LIMIT
    elif status in (401, 402, 403, 404, 405) or account:
        kind = FailureKind.FATAL
    elif codes & _SETTING_CODES:
        kind = FailureKind.MISCONFIGURED
    elif status == 429:
        kind = FailureKind.RATE_LIMIT
    elif (status in (200, 408, 409) or status >= 500) and not codes & _OVERFLOW_CODES:
        kind = FailureKind.TRANSIENT
    else:
        kind = FailureKind.REJECTED
    if 300 <= status < 400:
        message = "a redirect, which is never followed; give the final URL"
    elif status == 403 and not account:
        message = f"(if a filter answers so, set `blocked_status: [403]`) {message}"
    raise Failure(kind, f"HTTP {status}: {message}", wait, billable, said)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.casefold())


def _says(words: str | re.Pattern[str], text: str, ours: str) -> bool:
    return any(_letters(found[0]) not in ours for found in re.finditer(words, text))


def _is_filter(
    status: int, codes: set[str], message: str, fields: dict[str, Any], ours: str
) -> bool:
    metadata = fields.get("metadata")
    moderated = isinstance(metadata, dict) and (
        metadata.keys() & {"reasons", "patterns"} or _says("guardrail", str(metadata), ours)
    )
    # OpenRouter gives this code to malformed requests too.
    flagged = "invalid_prompt" in codes and not re.search(r"(?i)invalid .*request", message)
    worded = (status == 200 or 400 <= status < 500) and _says(_FILTER_WORDS, message, ours)
    return bool(codes & _FILTER_CODES or (status == 403 and moderated) or flagged or worded)


def _codes(value: Any, depth: int = 4) -> Iterator[str]:
    """Gateways wrap the provider's own error in theirs."""
    if isinstance(value, dict):
        yield from (str(value[key]) for key in _CODE_KEYS if key in value)
        value = [item for key, item in value.items() if key != "input"]
    for item in value if isinstance(value, list) and depth else ():
        yield from _codes(item, depth - 1)


def strings_in(body: Any) -> Iterator[str]:
    """All text in a JSON body, but for reasoning and a validator's copy of our request."""
    pending = [body]
    while pending:
        value = pending.pop()
        if isinstance(value, dict):
            kept = [v for k, v in value.items() if k != "input" and not names_reasoning(k)]
            pending += reversed(kept) if not names_reasoning(value.get("type")) else ()
        elif isinstance(value, list):
            pending += reversed(value)
        elif isinstance(value, str):
            yield value


def names_reasoning(name: object) -> bool:
    return isinstance(name, str) and any(w in name for w in ("reasoning", "think", "thought"))


def _retry_after(headers: Mapping[str, str]) -> float | None:
    readings = (
        lambda: float(headers["retry-after-ms"]) / 1000,
        lambda: float(headers["retry-after"]),
        lambda: parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time(),
    )
    for read in readings:
        with suppress(KeyError, ValueError):
            seconds: float = read()  # type: ignore[no-untyped-call]
            if math.isfinite(seconds) and seconds >= 0:
                return seconds
    return None
