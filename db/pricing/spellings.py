"""How senders write providers, models, addresses and service tiers, in the public list's terms.

Providers are matched exactly. The list's own loose matching would take `openai-compatible` for OpenAI.
"""

import re

_ALIASES = {
    "aws": "aws-bedrock amazon-bedrock amazon bedrock bedrock-converse amazon-bedrock-converse "
    "anthropic-bedrock bedrock-anthropic",
    "azure": "az azure-openai azureopenai azure-ai azure-ai-openai azure-ai-inference azure-ai-foundry",
    "cloudflare": "workers-ai workersai cloudflare-workers-ai",
    "cohere": "cohere-chat",
    "fireworks": "fireworks-ai",
    "google": "gcp gemini google-gla google-genai google-generative-ai google-ai google-ai-studio "
    "google-cloud google-vertex google-vertexai google-vertex-ai vertex vertexai vertex-ai "
    "anthropic-vertex vertex-anthropic google-anthropic-vertex",
    "mistral": "mistral-ai mistralai",
    "moonshotai": "moonshot moonshot-ai",
    "openai": "openai-chat openai-responses",
    "together": "together-ai togetherai",
    "voyageai": "voyage voyage-ai",
    "x-ai": "xai grok",
    "zai": "z-ai",
    # Frameworks and gateways, which say nothing of who served the model.
    "": "litellm strands-agents langchain gateway vercel-ai-gateway unknown -other",
}
_API = re.compile(r"(?:\.(?:chat|responses|messages|completions?|embeddings?|generative-ai|converse))+\Z")
_CLOUD = re.compile(r"(az|azure|gcp|google|vertex|aws|bedrock)\.")
_RESOURCE = re.compile(r"\A(?:projects/[^/]+/locations/[^/]+/)?(?:publishers/[^/]+/)?models/")
_PREFIX = re.compile(r"([\w.-]+)[/:](.+)")
_SNAPSHOT = re.compile(r"[-@]20\d\d-?\d\d-?\d\d\Z")
_TIER = re.compile(r"(?:on_demand_)?([a-z]{1,16})")  # Vertex AI writes ON_DEMAND_PRIORITY
_STANDARD_TIERS = frozenset({"auto", "default", "standard", "unspecified", "none", "null"})

BEDROCK_VERSION = re.compile(r"-v\d+:\d+\Z")
BEDROCK_MODEL = re.compile(r"arn:aws|(?:[a-z-]{2,6}\.)?(?:anthropic|amazon|meta|mistral|cohere|ai21)\.[a-z]")
# Only their makers set these models' prices, so the name is enough.
CLOSED_MODEL = re.compile(r"claude-|gemini-|grok-|deepseek-(?:chat|reasoner)\Z")
# Anyone may be serving these: a size, a quantisation or a local tag is in the name.
OPEN_WEIGHTS = re.compile(r"gpt-oss|[-:_x]\d+(?:\.\d+)?b\b|gguf|awq|gptq|distill|:latest\Z")


def _provider_by_alias() -> dict[str, str]:
    providers = {}
    for provider, aliases in _ALIASES.items():
        providers.update(dict.fromkeys(aliases.split(), provider))
    return providers


_PROVIDER_BY_ALIAS = _provider_by_alias()


def provider_id(provider: str) -> str:
    """The list's name for a provider; empty for a framework; else the name, evened out."""
    name = _API.sub("", provider.strip().lower().replace("_", "-").replace(" ", "-"))
    if cloud := _CLOUD.match(name):
        name = cloud[1]
    return _PROVIDER_BY_ALIAS.get(name, name)


def model_name(model: str) -> str:
    """In lower case, and without Google's resource path."""
    return _RESOURCE.sub("", model.strip().lower())


def split_prefix(model: str) -> tuple[str, str] | None:
    """The provider and the model in `openai/gpt-4o` or `openai:gpt-4o`."""
    match = _PREFIX.fullmatch(model)
    return (provider_id(match[1]), model_name(match[2])) if match else None


def undated(model: str) -> str:
    """`gpt-4o` for `gpt-4o-2024-08-06`."""
    return _SNAPSHOT.sub("", model)


def service_tier(tier: str) -> str | None:
    """In lower case. None for the standard tier, and for what is not the name of a tier."""
    match = _TIER.fullmatch(tier.strip().lower())
    if match is None or match[1] in _STANDARD_TIERS:
        return None
    return match[1]


def url_of(address: str) -> str:
    """A host or a URL in the form that the list's patterns expect."""
    host, _, path = address.strip().lower().split("://", 1)[-1].partition("/")
    return f"https://{host.removesuffix(':443')}/{path}"
