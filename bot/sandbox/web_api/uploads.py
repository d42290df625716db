"""An app's upload, in Slack's three steps: ask for an address, send the bytes there, and share the file."""

import json
import secrets
from urllib.parse import quote, urljoin

from bot.sandbox.limits import ApiError
from bot.sandbox.message import SharedFile
from bot.sandbox.mrkdwn import Json
from bot.sandbox.state import BOT_USER, Channel, State, UnfinishedUpload
from bot.sandbox.web_api.methods import InstalledApp, known_channel

UPLOAD_URL = "upload_url"
"""Stands for the second step in faults and in the record of calls."""


def get_upload_url(app: InstalledApp, args: Json) -> Json:
    app.need("files:write")
    name, length = str(args.get("filename") or ""), str(args.get("length"))
    if not name or not length.isdecimal() or int(length) < 1:
        raise ApiError("invalid_arguments")
    file_id = "F" + secrets.token_hex(8).upper()
    app.state.unfinished_uploads[file_id] = UnfinishedUpload(name, int(length))
    return {"file_id": file_id, "upload_url": urljoin(app.url, f"/upload/{file_id}")}


def receive(state: State, file_id: str, data: bytes) -> Json:
    upload = state.unfinished_uploads.get(file_id)
    if upload is None or len(data) != upload.length:
        raise ApiError("invalid_upload")
    upload.data = data
    return {}


def complete_upload(app: InstalledApp, args: Json) -> Json:
    """Finish each upload, once. With a channel, one message shares them there."""
    app.need("files:write")
    ids = _file_ids(args.get("files"))
    channel = _joined(app, str(args["channel_id"])) if "channel_id" in args else None
    shared = []
    for file_id in ids:
        upload = app.state.unfinished_uploads.get(file_id)
        if upload is None or upload.data is None:
            raise ApiError("file_not_found")
        link = f"{app.url}/files/{BOT_USER}/{file_id}/{quote(upload.name, safe='')}"
        shared.append(SharedFile(file_id, upload.name, upload.data, link))
    for file_id in ids:
        app.state.unfinished_uploads.pop(file_id, None)
    if channel:
        said = {"text": args.get("initial_comment"), "thread_ts": args.get("thread_ts")}
        app.state.post(channel.id, said | {"unfurl_links": False, "unfurl_media": False}, files=shared)
    return {"files": [{"id": file.id, "title": file.name, "permalink": file.link} for file in shared]}


def _file_ids(files: object) -> list[str]:
    try:
        listed = json.loads(files) if isinstance(files, str) else files
        if isinstance(listed, list) and listed:
            return [str(each["id"]) for each in listed]
    except (ValueError, KeyError, TypeError):
        pass
    raise ApiError("invalid_arguments")


def _joined(app: InstalledApp, id: str) -> Channel:
    """Unlike a message, a file needs the channel's own id, and `chat:write.public` is of no help."""
    if not id.startswith(("C", "G", "D")):
        raise ApiError("invalid_arguments")
    channel = known_channel(app, id)
    if BOT_USER not in channel.members or channel.archived:
        raise ApiError("not_in_channel")
    return channel


UPLOAD_METHODS = {"files.getUploadURLExternal": get_upload_url, "files.completeUploadExternal": complete_upload}
