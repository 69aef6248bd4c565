"""What providers add to the protocols that they borrow."""

import json
from contextlib import suppress
from typing import Any


def with_upstream_error(body: Any) -> Any:
    """OpenRouter says only "Provider returned error", and keeps that error as text in `raw`."""
    with suppress(ValueError, RecursionError, LookupError, TypeError, AttributeError):
        parsed = json.loads(body) if isinstance(body, bytes) else body
        error = (parsed if parsed.get("error") else parsed["choices"][0])["error"]
        raw = error["metadata"]["raw"]
        with suppress(ValueError, TypeError):
            raw = json.loads(raw)
        upstream = raw[0] if isinstance(raw, list) else raw
        if isinstance(upstream, dict):
            upstream = upstream.get("error", upstream)
        said = upstream.get("message", upstream) if isinstance(upstream, dict) else upstream
        message = f"{error.get('message')}: {said}"
        metadata = {**error["metadata"], "raw": upstream}
        return {"error": {**error, "message": message, "metadata": metadata}}
    return body


def guardrail_intervened(body: dict[str, Any]) -> bool:
    """Bedrock then gives the guardrail's message as an ordinary, finished reply."""
    return body.get("amazon-bedrock-guardrailAction") == "INTERVENED"


def prompt_was_blocked(body: dict[str, Any]) -> bool:
    """Gemini then gives a reason in place of any choice."""
    feedback = body.get("promptFeedback") or body.get("prompt_feedback") or {}
    return bool(feedback.get("blockReason") or feedback.get("block_reason"))
