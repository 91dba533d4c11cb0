"""Bounded access to the ZIP archives that hold most document formats."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterable, Mapping
from itertools import accumulate
from urllib.parse import unquote

from tutor_cli.domain.lesson_factory import check_limit
from tutor_cli.errors import LessonParseError
from tutor_cli.lesson_io.reader_errors import translate_reader_errors

MAX_DECOMPRESSED_BYTES = 30_000_000  # in an archive or a PDF, excluding media
MAX_ARCHIVE_MEMBERS = 10_000
ZIP_SIGNATURE = b"PK\x03\x04"
PASSWORD_MESSAGE = "this file has a password; save a copy without one"

_MEDIA_PATTERN = re.compile(
    r"(?i)(?:media|Pictures|embeddings)/.*(?<!ml)(?<!\.htm)(?<!\.rels)\Z"
    r"|\.(?:png|jpe?g|gif|bmp|tiff?|webp|svg|[ew]mf|mp[34]|m4[av]|wav|ogg|webm|mov|[ot]tf|odttf|woff2?|pdf)\Z"
)
_MAX_NAME_CHARACTERS = 1000
_ENCRYPTED_FLAG = 1


def check_decompressed_size(byte_counts: Iterable[int]) -> None:
    """Raise `LessonParseError` as soon as the sum of `byte_counts` exceeds `MAX_DECOMPRESSED_BYTES`."""
    if any(total > MAX_DECOMPRESSED_BYTES for total in accumulate(byte_counts)):
        raise LessonParseError(
            f"this file unpacks to more than the limit of {MAX_DECOMPRESSED_BYTES // 10**6} MB of text"
        )


def read_members(data: bytes) -> dict[str, bytes]:
    """Return the content of each member of the archive `data`, by name. A media file is left empty.

    Raise `LessonParseError` if the archive is damaged, encrypted or too large.
    """
    with translate_reader_errors():
        archive = zipfile.ZipFile(io.BytesIO(data))
    with archive:
        members = archive.infolist()
        check_limit(len(members), MAX_ARCHIVE_MEMBERS, "files in this archive")
        text_members = [
            member for member in members if not _MEDIA_PATTERN.search(member.filename[-_MAX_NAME_CHARACTERS:])
        ]
        check_decompressed_size(member.file_size for member in text_members)
        contents = dict.fromkeys(archive.namelist(), b"")
        for member in text_members:
            if member.flag_bits & _ENCRYPTED_FLAG:
                raise LessonParseError(PASSWORD_MESSAGE)
            # zipfile bounds the output of Deflate only, and only if `read` has a size.
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise LessonParseError("this archive is not compressed with Deflate; save or export it again")
            with translate_reader_errors(), archive.open(member) as file:
                contents[member.filename] = file.read(member.file_size)
    return contents


def build_archive(members: Mapping[str, bytes]) -> io.BytesIO:
    """Return an uncompressed archive of `members`, for a library that unpacks its input without limits."""
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    stream.seek(0)
    return stream


def get_member(members: Mapping[str, bytes], name: str) -> bytes:
    """Return the member `name`. Raise `LessonParseError` if it is missing."""
    if name not in members:
        raise LessonParseError(f"this file is damaged: it lacks {name[:80]!r}; save or export it again")
    return members[name]


def resolve_reference(member_name: str, reference: str) -> str:
    """Return the name of the member that the relative URL `reference` in `member_name` denotes."""
    path = unquote(reference.partition("#")[0]).replace("\\", "/")
    return posixpath.normpath(posixpath.join(posixpath.dirname(member_name), path))
