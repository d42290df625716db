"""Files that people attach, and how Slack describes them."""

import mimetypes
import secrets
from urllib.parse import quote, urljoin

from bot.sandbox.message import SharedFile
from bot.sandbox.mrkdwn import Json
from bot.tools.file import File


def share(file: File, user: str, url: str) -> SharedFile:
    """A person's file, as it stands in their message. `url` is the workspace's."""
    id = "F" + secrets.token_hex(8).upper()
    return SharedFile(id, file.name, file.data, f"{url}/files/{user}/{id}/{quote(file.name, safe='')}")


def describe(file: SharedFile) -> Json:
    """A file as events and `files.info` have it."""
    return {
        "id": file.id,
        "name": file.name,
        "title": file.name,
        "mimetype": mimetype_of(file),
        "size": len(file.data),
        "mode": "hosted",
        "is_external": False,
        "file_access": "visible",
        "url_private": urljoin(file.link, f"/files-pri/{file.id}"),
        "permalink": file.link,
    }


def mimetype_of(file: SharedFile) -> str:
    return mimetypes.guess_type(file.name)[0] or "application/octet-stream"
