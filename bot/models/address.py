"""A model's `base_url`. Each address has one spelling, because keys are matched to runs by comparing it."""

from functools import lru_cache

import httpx

from bot.text.urls import web_address

_PATHS = {"openai": "/chat/completions", "openai-responses": "/responses", "anthropic": "/messages"}
_AZURE = (
    *(f".{service}.azure.{cloud}" for service in ("openai", "cognitiveservices") for cloud in ("com", "us", "cn")),
    ".services.ai.azure.com",
    ".services.ai.azure.us",
)
_OLLAMA_PORT = 11434


def normalise(typed: str | None, style: str | None) -> str:
    """The one spelling of a typed `base_url`, or the default for the style.

    Raises ValueError without repeating the URL, which may hold a secret.
    """
    if typed is None:
        return "https://api.anthropic.com/v1" if style == "anthropic" else "https://api.openai.com/v1"
    url = _parse(typed.strip())
    path = url.raw_path.decode().partition("?")[0].rstrip("/")
    for owner, endpoint_path in _PATHS.items():
        if path.endswith(endpoint_path):
            if style not in (owner, None):
                raise ValueError(f"ends in {endpoint_path}; set `style: {owner}`, or remove that ending")
            path = path.removesuffix(endpoint_path).rstrip("/")
    if style == "anthropic":
        path = path.removesuffix("/v1") + "/v1"
    elif not path and url.host.endswith(_AZURE):
        path = "/openai/v1"
    elif not path and (url.host == "api.openai.com" or url.port == _OLLAMA_PORT):
        path = "/v1"  # Only for these: other servers do answer at the root.
    return f"{url.scheme}://{url.netloc.decode()}{path}" + (f"?{url.params}" if url.params else "")


def _parse(typed: str) -> httpx.URL:
    if not (url := web_address(typed)):
        raise ValueError("must be an http:// or https:// address, such as http://localhost:8080/v1")
    # The address is stored with every run and shown in errors.
    if url.userinfo:
        raise ValueError("must not hold a user name or password; use api_key or extra_headers")
    if set(url.params) - {"api-version"}:
        raise ValueError("must have no query but api-version; put a key in api_key or extra_headers")
    return url


def endpoint(base_url: str, style: str) -> str:
    """The URL to which a request of this style is posted."""
    base, mark, query = base_url.partition("?")
    return base + _PATHS[style] + mark + query


@lru_cache
def is_openai(base_url: str) -> bool:
    """Whether this is OpenAI's own service or Azure's copy of it, and not a compatible server."""
    host = httpx.URL(base_url).host
    return host == "api.openai.com" or host.endswith((".api.openai.com", *_AZURE))
