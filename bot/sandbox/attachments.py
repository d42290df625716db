"""Files that people attach: how Slack describes them, and how an app downloads them."""

import mimetypes
import secrets
from urllib.parse import quote, urljoin

from fastapi import Response

from bot.sandbox.limits import ApiError
from bot.sandbox.message import SharedFile
from bot.sandbox.methods import InstalledApp
from bot.sandbox.mrkdwn import Json
from bot.sandbox.state import BOT_USER
from bot.tools.file import File

_SIGN_IN_PAGE = "<!doctype html><title>Sign in</title><p>Sign in to see this file."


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
        "mimetype": _mimetype(file),
        "size": len(file.data),
        "mode": "hosted",
        "is_external": False,
        "file_access": "visible",
        "url_private": urljoin(file.link, f"/files-pri/{file.id}"),
        "permalink": file.link,
    }


def files_info(app: InstalledApp, args: Json) -> Json:
    app.need("files:read")
    if file := _visible(app, str(args.get("file"))):
        return {"file": describe(file)}
    raise ApiError("file_not_found")


def download(app: InstalledApp | None, file_id: str) -> Response:
    """A file's bytes. Like Slack, it answers a token that will not do with a sign-in page, and a 200."""
    if app is None or "files:read" not in app.scopes:
        return Response(_SIGN_IN_PAGE, media_type="text/html")
    file = _visible(app, file_id)
    return Response(file.data, media_type=_mimetype(file)) if file else Response(status_code=404)


def _visible(app: InstalledApp, file_id: str) -> SharedFile | None:
    with app.state.lock:
        posts = app.state.visible(BOT_USER)
    return next((file for post in posts for file in post.message.files if file.id == file_id), None)


def _mimetype(file: SharedFile) -> str:
    return mimetypes.guess_type(file.name)[0] or "application/octet-stream"


ATTACHMENT_METHODS = {"files.info": files_info}
