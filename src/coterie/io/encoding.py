"""Bytes as text. The encoding is the guess of chardetng, the detector in Firefox."""

import codecs
import re

import webencodings
from chardetng_py import EncodingDetector

from coterie.core.wording import InputError, quoted

_BLOCK_BYTES, _PLAIN = 2**17, bytes(range(0x20, 0x7F))
_FOREIGN_WORD = re.compile(r"[\w.]{0,20}[^\x00-\x7f](?:[\w.]|[^\x00-\x7f]){0,20}")


def decode(data: bytes, name: str, encoding: str | None = None) -> tuple[str, str]:
    """The text and its encoding. A byte order mark outranks the guess, as in a browser."""
    try:
        if encoding:
            return data.decode(encoding).removeprefix("\ufeff"), encoding
        encoding = _guess(data)
        text, used = webencodings.decode(data, encoding, errors="strict")
    except LookupError:
        raise InputError(f"There is no text encoding called {encoding!r}.") from None
    except UnicodeError:
        raise not_text(name, encoding) from None
    if 4 * text.count("\0", 0, 1000) > min(len(text), 1000):
        raise not_text(name, encoding)
    return text, used.codec_info.name


def encoding_notes(text: str, encoding: str) -> tuple[str, ...]:
    """Older encodings cannot be told apart for certain, so the user gets a word to check."""
    if codecs.lookup(encoding).name.startswith("utf") or not (found := re.search("[^\0-~]", text)):
        return ()
    word = _FOREIGN_WORD.search(text, max(0, found.start() - 20))
    example = "cp1250 for Central" if encoding == "cp1252" else "cp1252 for Western"
    return (
        f"Read the text as {encoding}, which gives {quoted((word or found)[0])}. If that is wrong, "
        f"name the encoding with --encoding, such as {example} European text.",
    )


def _guess(data: bytes) -> str:
    # The detector reads 10 MB a second, so it gets the first stretch that is more than ASCII.
    starts = range(0, len(data), _BLOCK_BYTES)
    start = next((at for at in starts if not data[at : at + _BLOCK_BYTES].isascii()), 0)
    end, detector = start + 2 * _BLOCK_BYTES, EncodingDetector()
    # A table repeats itself, and a sign that counted in every row would pass for much evidence.
    lines = {line.translate(None, _PLAIN): line for line in data[start:end].splitlines(True)}
    sample = b"".join(lines.values())
    detector.feed(sample, last=end >= len(data))
    # A lone sign is no evidence, and with no hint of a Western origin £ is taken for Ł.
    origin = b"uk" if sum(byte > 0x7F for byte in set(sample)) == 1 else None
    # webencodings knows the Thai code page by its name on the web.
    return detector.guess(tld=origin, allow_utf8=True).replace("cp874", "windows-874")


def not_text(name: str, encoding: str | None) -> InputError:
    return InputError(
        f"{name} is not text in the encoding {encoding}. If it is a CSV file, name its encoding "
        "with --encoding, such as cp1252 or utf-16-le. Workbooks and Parquet can also be read."
    )
