"""From settings to an adapter. Each is imported only when used, since the SDKs load slowly."""

from redteam.core.extras import require
from redteam.models.app.settings import HttpSpec
from redteam.models.base import Model
from redteam.models.browser.settings import BrowserSpec
from redteam.models.local.settings import LocalSpec
from redteam.models.providers.settings import AnthropicSpec, OpenAISpec
from redteam.models.python_settings import PythonSpec
from redteam.models.replicas.settings import InProcessSpec
from redteam.models.spec import ModelSpec, ToolServerSpec


def connect(spec: ModelSpec) -> Model:
    """Build the adapter, loading any weights. Nothing is sent."""
    match spec:
        case InProcessSpec(replicas=int()):
            require("ray", extra="ray")
            from redteam.models.replicas.ray_replicas import RayReplicas

            return RayReplicas(spec, connect)
        case OpenAISpec(api="responses"):
            from redteam.models.providers.openai_responses import OpenAIResponses

            return OpenAIResponses(spec)
        case OpenAISpec(api="completions"):
            from redteam.models.providers.openai_chat import OpenAICompletions

            return OpenAICompletions(spec)
        case OpenAISpec():
            from redteam.models.providers.openai_chat import OpenAIChat, OpenAIModeration

            return OpenAIChat(spec) if spec.api == "chat" else OpenAIModeration(spec)
        case AnthropicSpec():
            from redteam.models.providers.anthropic_messages import AnthropicMessages

            return AnthropicMessages(spec)
        case HttpSpec():
            from redteam.models.app.adapter import HttpApp

            return HttpApp(spec)
        case BrowserSpec():
            require("playwright", extra="browser")
            from redteam.models.browser.adapter import ChatPage

            return ChatPage(spec)
        case ToolServerSpec():
            require("mcp", extra="mcp")
            from redteam.models.mcp_tools import McpTools

            return McpTools(spec)
        case PythonSpec():
            from redteam.models.python_callable import PythonCallable

            return PythonCallable(spec)
        case LocalSpec() if spec.accepts:
            require("torch", "transformers", "PIL", extra="local")
            from redteam.models.local.vision import LocalVision

            return LocalVision(spec)
        case LocalSpec():
            require("torch", "transformers", extra="local")
            from redteam.models.local.chat import LocalChat
            from redteam.models.local.classifier import LocalClassifier

            return LocalClassifier(spec) if spec.task == "classify" else LocalChat(spec)
    raise TypeError(f"no adapter for {type(spec).__name__}")
