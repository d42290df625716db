"""Downloading a file from Slack. The token goes to Slack's own hosts, and to no other."""

import io
import time

import httpx

from bot.text.urls import web_address

_SLACKS_DOMAINS = ("slack.com", "slack-gov.com")
_MOST_REDIRECTS = 5
_MOST_SECONDS = 120


class NotDownloaded(Exception):
    """Its message is a sentence for people."""

    def __init__(self, why: str, *, try_again: bool = False) -> None:
        super().__init__(why)
        self.try_again = try_again


def is_slacks(url: httpx.URL, api_url: httpx.URL) -> bool:
    """Whether an address is Slack's own, or on the server that SLACK_API_URL names."""
    if (url.scheme, url.host, url.port) == (api_url.scheme, api_url.host, api_url.port):
        return True
    in_domain = any(url.host == domain or url.host.endswith(f".{domain}") for domain in _SLACKS_DOMAINS)
    return in_domain and url.scheme == "https" and url.port is None


def download(http: httpx.Client, token: str, address: str, size: int, mimetype: str) -> bytes:
    """The bytes of a file that Slack says has this size and type. Raises NotDownloaded."""
    headers = {"Authorization": f"Bearer {token}", "Accept-Encoding": "identity"}
    try:
        for _ in range(_MOST_REDIRECTS + 1):
            url = web_address(address)
            if url is None or url.userinfo or not is_slacks(url, http.base_url):
                raise NotDownloaded("Its address is not one of Slack's own.")
            with http.stream("GET", url, headers=headers, timeout=httpx.Timeout(15, connect=5)) as response:
                if response.next_request is None:
                    return _content(response, size, mimetype)
                address = str(response.next_request.url)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise NotDownloaded(f"Slack did not send it ({type(error).__name__}).", try_again=True) from None
    raise NotDownloaded("Slack redirected its download too often.")


def _content(response: httpx.Response, size: int, mimetype: str) -> bytes:
    if (status := response.status_code) != 200:
        raise NotDownloaded(f"Slack did not send it (HTTP {status}).", try_again=status == 429 or status >= 500)
    # Slack may answer a token that it does not accept with its sign-in page, and a 200.
    if response.headers.get("content-type", "").startswith("text/html") and mimetype != "text/html":
        raise NotDownloaded("Slack sent a web page in its place.")
    content, deadline = io.BytesIO(), time.monotonic() + _MOST_SECONDS
    for part in response.iter_bytes():
        content.write(part)
        if content.tell() > size:
            break
        if time.monotonic() > deadline:
            raise NotDownloaded(f"Slack had not sent all of it after {_MOST_SECONDS} s.")
    if content.tell() != size:
        raise NotDownloaded(f"What Slack sent did not have the {size:,} bytes that it should.", try_again=True)
    return content.getvalue()
