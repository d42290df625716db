"""Reading a request's body, up to a limit."""

from fastapi import Request


async def read_body(request: Request, largest: int) -> bytes | None:
    """None as soon as it is too large, with the rest unread. Raises ClientDisconnect if it is cut off."""
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > largest:
            return None
    return bytes(body)
