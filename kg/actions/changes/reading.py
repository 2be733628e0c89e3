"""Reads files as they are on disk, under the same rules as writing them."""

import io
import stat
from base64 import b64encode
from contextlib import suppress

from kg.actions.changes.access import Access
from kg.actions.changes.text import EditedText
from kg.answers.files import FileText, Media, PathInfo
from kg.answers.replies import Window
from kg.answers.source import MAX_LINE
from kg.model.errors import KgError, Refused
from kg.model.revision import Revision
from kg.model.text import is_binary, shorten

MAX_MEDIA_BYTES = 3_750_000  # five million as base64, which is the most that model APIs take
_ENTRY_BYTES = 4000


def text_of(access: Access, path: str, window: Window) -> FileText:
    path, data = access.file(path)
    text = EditedText(path, data, screened=access.is_screened).text
    lines = text.removesuffix("\n").split("\n") if text else []
    page = window.page(lines, lambda line: shorten(line, max(MAX_LINE, window.max_bytes // 8)))
    content = "\n".join(page.items)
    return FileText(
        path, None, access.hash_of(path, data), window.offset + 1, content, page.total, page.next_offset
    )


def text_or_error(access: Access, path: str, window: Window) -> FileText:
    try:
        return text_of(access, path, window)
    except KgError as error:
        return FileText(shorten(path, 200), error.message)


def info_of(access: Access, path: str, max_bytes: int) -> PathInfo:
    tree = access.tree
    try:
        if path.strip("/") in ("", ".") and not path.startswith("/"):
            return _folder(PathInfo(".", "folder"), tree.names_in(""), max_bytes)
        if (status := tree.status(path := access.to_read(path))) is None:
            return PathInfo(path, "absent")
        kind = {stat.S_IFREG: "file", stat.S_IFDIR: "folder", stat.S_IFLNK: "symlink"}.get(
            stat.S_IFMT(status.st_mode)
        )
        info = PathInfo(path, kind or "other", mode=f"{stat.S_IMODE(status.st_mode):o}")
        if kind == "folder":
            return _folder(info, tree.names_in(path), max_bytes)
    except KgError as error:
        return PathInfo(shorten(path, 200), "refused", note=error.message)
    if kind == "file":
        info.size = status.st_size
        try:
            data = access.file(path)[1]
            info.sha256, info.format = access.hash_of(path, data), _format_of(data)
        except KgError as error:
            info.note = error.message
    return info


def media_of(access: Access, revision: Revision, path: str, *, with_content: bool) -> Media:
    """Told by its bytes, so that no text passes for a picture."""
    import filetype
    import imagesize
    from tinytag import TinyTag, TinyTagException

    path, data = access.file(path)
    mime_type = (data and filetype.guess_mime(data)) or ""
    family = mime_type.partition("/")[0]
    if family not in ("image", "audio", "video") or not is_binary(data):
        raise Refused(f"{path} is no image, audio or video that kg knows. Read it as text.")
    if with_content and (family == "video" or len(data) > MAX_MEDIA_BYTES):
        raise Refused(f"Content is given only for an image or audio of up to {MAX_MEDIA_BYTES:,} bytes.")
    content = b64encode(data).decode() if with_content else None
    media = Media(revision, path, mime_type, len(data), access.hash_of(path, data), None, None, None, content)
    with suppress(ValueError, TinyTagException):  # a damaged file still has a type and a size
        if family == "image":
            media.width, media.height = (
                each if each > 0 else None for each in imagesize.get(io.BytesIO(data))
            )
        else:
            duration = TinyTag.get(file_obj=io.BytesIO(data), tags=False).duration
            media.seconds = duration and round(duration, 2)
    return media


def _folder(info: PathInfo, names: list[str], max_bytes: int) -> PathInfo:
    names = [name.encode(errors="replace").decode() for name in names]
    info.size, info.entries = len(names), Window(200, 0, min(max_bytes, _ENTRY_BYTES)).page(names, str).items
    return info


def _format_of(data: bytes) -> str:
    if is_binary(data):
        return "binary"
    is_utf8 = data.decode(errors="replace").encode() == data
    encoding = (
        "not UTF-8" if not is_utf8 else "UTF-8 with BOM" if data.startswith(b"\xef\xbb\xbf") else "UTF-8"
    )
    crlf = data.count(b"\r\n")
    return f"{encoding}, {'LF' if not crlf else 'CRLF' if crlf == data.count(10) else 'mixed line ends'}"
