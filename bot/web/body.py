"""Reading a request's body, up to a limit."""

from fastapi import Request


async def read_body(request: Request, largest: int) -> bytes | None:
    """Read the body, or return None as soon as it is too large. Raises ClientDisconnect if it is cut off."""
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > largest:
            return None
    return bytes(body)
