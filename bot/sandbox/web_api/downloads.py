"""An app's download of a file that somebody attached: ask about it, and then get its bytes."""

from fastapi import Response

from bot.sandbox import attachments
from bot.sandbox.limits import ApiError
from bot.sandbox.message import SharedFile
from bot.sandbox.mrkdwn import Json
from bot.sandbox.state import BOT_USER
from bot.sandbox.web_api.methods import InstalledApp

_SIGN_IN_PAGE = "<!doctype html><title>Sign in</title><p>Sign in to see this file."


def files_info(app: InstalledApp, args: Json) -> Json:
    app.need("files:read")
    if file := _visible(app, str(args.get("file"))):
        return {"file": attachments.describe(file)}
    raise ApiError("file_not_found")


def download(app: InstalledApp | None, file_id: str) -> Response:
    """A file's bytes. Like Slack, it answers a token that will not do with a sign-in page, and a 200."""
    if app is None or "files:read" not in app.scopes:
        return Response(_SIGN_IN_PAGE, media_type="text/html")
    file = _visible(app, file_id)
    return Response(file.data, media_type=attachments.mimetype_of(file)) if file else Response(status_code=404)


def _visible(app: InstalledApp, file_id: str) -> SharedFile | None:
    with app.state.lock:
        posts = app.state.visible(BOT_USER)
    return next((file for post in posts for file in post.message.files if file.id == file_id), None)


DOWNLOAD_METHODS = {"files.info": files_info}
