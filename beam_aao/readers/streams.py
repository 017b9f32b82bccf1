"""Opening, decompression and decoding of input files."""

import bz2
import codecs
import gzip
import hashlib
import io
import lzma
import os
import zlib
from collections.abc import Callable, Iterator
from compression import zstd
from compression._common._streams import DecompressReader
from contextlib import contextmanager, suppress
from typing import IO, Any

from beam_aao.readers.paths import is_remote
from udfs.errors import UsageError

HEAD_SIZE = 2**18
BZIP2_MAGIC_NUMBERS = tuple(b"BZh%d" % level for level in range(1, 10))
ZSTD_OPTIONS: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}  # Reddit archives use a 2 GiB window
# bz2.open and lzma.open silently stop at a damaged stream that follows a valid one; their DecompressReader does not.
# By magic number, because file extensions are often wrong or absent. pzstd starts with a skippable frame.
DECOMPRESSORS: dict[tuple[bytes, ...], Callable[[IO[bytes]], Any]] = {
    (b"\x1f\x8b",): gzip.open,
    BZIP2_MAGIC_NUMBERS: lambda stream: io.BufferedReader(DecompressReader(stream, bz2.BZ2Decompressor)),
    (b"\xfd7zXZ\x00",): lambda stream: io.BufferedReader(DecompressReader(stream, lzma.LZMADecompressor)),
    (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18"): lambda stream: zstd.open(stream, options=ZSTD_OPTIONS),
}


def open_stored_file(path: str) -> IO[bytes]:
    if not is_remote(path):
        return open(path, "rb")
    from apache_beam.io.filesystem import CompressionTypes
    from apache_beam.io.filesystems import FileSystems

    return FileSystems.open(path, compression_type=CompressionTypes.UNCOMPRESSED)


def peek_bytes(stream: IO[bytes], size: int = HEAD_SIZE) -> bytes:
    """Return the first `size` bytes and rewind `stream`."""
    head = stream.read(size)
    stream.seek(0)
    return head


def describe_encoding_error(encoding: str) -> str:
    return (
        f"the text is not valid {encoding}; save the file as UTF-8, or name its encoding where the command has "
        "--encoding (cp1252 for Excel's CSV on Windows, utf-16 for Unicode text)"
    )


@contextmanager
def open_input(path: str, encoding: str = "utf-8") -> Iterator[IO[bytes]]:
    """Open `path` as a seekable, decompressed stream. A failure to read it becomes a UsageError that names it."""
    try:
        with open_stored_file(path) as stored:
            head = peek_bytes(stored, 8)
            decompress = next((function for magic, function in DECOMPRESSORS.items() if head.startswith(magic)), None)
            with decompress(stored) if decompress else stored as stream:
                yield stream
    except UnicodeError:
        raise UsageError(f"{path}: {describe_encoding_error(encoding)}") from None
    except EOFError:
        raise UsageError(f"{path}: the archive is truncated; download or copy it again") from None
    except (OSError, zlib.error, lzma.LZMAError, zstd.ZstdError) as error:
        reason = getattr(error, "strerror", None) or f"the archive is damaged ({error})"
        raise UsageError(f"{path}: {reason}") from None


def get_codec_name(encoding: str) -> str:
    """Return the codec for `encoding`; that for UTF-8 drops a byte-order mark."""
    name = codecs.lookup(encoding).name
    return "utf-8-sig" if name == "utf-8" else name


def check_encoding_flag(head: bytes, encoding: str, path: str) -> None:
    """Refuse a UTF-8 file under another --encoding. Single-byte codecs accept it, and garble its names and text."""
    if get_codec_name(encoding) == "utf-8-sig" or head.isascii() or b"\0" in head:
        return
    with suppress(UnicodeDecodeError):
        if not codecs.getincrementaldecoder("utf-8")().decode(head).isascii():
            raise UsageError(f"{path}: the file is in UTF-8, not in --encoding={encoding}; save all inputs as UTF-8")


def open_text(stream: IO[bytes], encoding: str) -> IO[str]:
    """Return a decoding reader, in which every kind of line end is a line feed."""
    return io.TextIOWrapper(stream, get_codec_name(encoding))


def compute_file_digest(path: str) -> bytes:
    """Return a digest of a file's name, size and first bytes, which does not depend on its directory."""
    with open_stored_file(path) as stream:
        head = stream.read(HEAD_SIZE)
        size = stream.seek(0, os.SEEK_END)
    return hashlib.blake2b(b"%b %d %b" % (os.fsencode(os.path.basename(path)), size, head)).digest()
