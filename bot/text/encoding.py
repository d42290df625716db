"""Text that is safe to encode."""


def encodable(text: str) -> str:
    """The text with lone surrogates escaped. File names can hold them, and no database or model accepts them."""
    return text.encode(errors="backslashreplace").decode()
