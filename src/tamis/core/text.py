"""Names and descriptions as `str`, in which bytes that are not UTF-8 survive a round trip."""


def to_text(raw: bytes) -> str:
    return raw.decode("utf-8", "surrogateescape")


def to_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")
