"""The address at which Slack and browsers reach the server."""

import re

_ADDRESS = r"(https://[^\s/?#@:]+|http://(127\.0\.0\.1|localhost))(:\d+)?(/[^\s?#]*)?"


def public_url(written: str) -> str:
    """Give the address without a closing slash. People also paste a bare host, or the address of a route."""
    scheme, _, rest = written.strip().rpartition("://")
    url = f"{scheme.lower() or 'https'}://{rest}"
    if not (re.fullmatch(_ADDRESS, url) and url.isprintable()):
        raise ValueError("Slack needs an HTTPS address without a query. Write one such as https://sayso.example.com")
    return re.sub(r"/slack/(events|install|oauth_redirect)$", "", url.rstrip("/"))
