"""Where Vertex AI and Bedrock take requests. The addresses are those that the vendors' SDKs use."""

import os
from typing import Any, Literal
from urllib.parse import quote

Cloud = Literal["vertex", "bedrock"]

BEDROCK_KEY = "AWS_BEARER_TOKEN_BEDROCK"
_ANTHROPIC_VERSIONS = {"vertex": "vertex-2023-10-16", "bedrock": "bedrock-2023-05-31"}


def aws_region() -> str:
    """As the variable that holds it, so that a missing one is reported like any other."""
    only_default = os.environ.get("AWS_DEFAULT_REGION") and not os.environ.get("AWS_REGION")
    return "${AWS_DEFAULT_REGION}" if only_default else "${AWS_REGION}"


def cloud_url(cloud: Cloud, protocol: str) -> str:
    if cloud == "bedrock":
        root = f"https://bedrock-runtime.{aws_region()}.amazonaws.com"
        return f"{root}/openai/v1" if protocol == "openai" else root
    location = os.environ.get("GOOGLE_CLOUD_LOCATION", "").strip() or "global"
    hosts = {"global": "aiplatform", "us": "aiplatform.us.rep", "eu": "aiplatform.eu.rep"}
    host = hosts.get(location, f"{location}-aiplatform")
    root = (
        f"https://{host}.googleapis.com/v1/projects/${{GOOGLE_CLOUD_PROJECT}}/locations/{location}"
    )
    return f"{root}/endpoints/openapi" if protocol == "openai" else root


def messages_path(cloud: Cloud, model: str) -> str:
    """Both clouds take the name of an Anthropic model in the path, and not in the body."""
    if cloud == "bedrock":
        return f"/model/{quote(model, safe=':')}/invoke"
    return f"/publishers/anthropic/models/{quote(model, safe='@')}:rawPredict"


def messages_settings(cloud: Cloud, settings: dict[str, Any]) -> dict[str, Any]:
    kept = {name: value for name, value in settings.items() if name != "model"}
    return {"anthropic_version": _ANTHROPIC_VERSIONS[cloud], **kept}
