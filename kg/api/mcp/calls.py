"""One call of a tool: who makes it, and its result as it goes on the wire."""

import re
import time
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec
from mcp.server import ServerRequestContext

from kg.answers.files import Media
from kg.answers.replies import Answer
from kg.api.mcp import finding, tools
from kg.api.mcp.hints import explain, with_tools
from kg.api.mcp.tools import Json
from kg.api.session import CLIENT, Session
from kg.model.caller import MEDIA_CAPABILITY, Caller
from kg.model.errors import BadInput, Cancelled, KgError
from kg.model.faults import Internal
from kg.model.operation import Offer, Operation

Context = ServerRequestContext[Any, Any]
_MEDIA = frozenset({MEDIA_CAPABILITY, "run.francis.wcode/media-content"})


class Call(NamedTuple):
    operation: Operation
    arguments: Json
    structured: bool

    def result(self, session: Session, who: Caller) -> Json:
        """An error that the model can act on is a result too."""
        started = time.perf_counter()
        try:
            answer = session.ask(self.operation.name, self.arguments, who)
        except (Cancelled, Internal):
            raise
        except KgError as error:
            result = text_result(explain(error, self.operation, self.arguments, session.offer), is_error=True)
        else:
            if self.structured:
                result = _result([], False) | {"structuredContent": msgspec.to_builtins(answer)}
            else:
                result = text_result(with_tools(answer.text(), session.offer))
                result["content"] += _media_in(answer)
        return result | {"_meta": {"kg/milliseconds": round((time.perf_counter() - started) * 1000, 2)}}


class LatestProgress:
    """Work reports here at any rate, and whoever tells the client reads at its own."""

    def __init__(self) -> None:
        self.state: tuple[int, int, str] | None = None  # done, total and a message
        self._stage, self._earlier, self._done = "", 0, 0

    def __call__(self, what: str, done: int, total: int) -> None:
        if what != self._stage or done < self._done:  # the protocol's count may only rise
            self._stage, self._earlier = what, self._earlier + self._done + 1
        self._done = done
        self.state = self._earlier + done, self._earlier + max(total, done), f"{what}: {done:,} of {total:,}"


def read_call(name: str, arguments: Json, offer: Offer) -> Call | str:
    """The call that is meant, or the answer to a search for tools."""
    if name == tools.MORE_TOOLS:
        given = {key: value for key, value in arguments.items() if value is not None and key != "json"}
        try:
            asked = msgspec.convert(given, tools.MoreTools, strict=False)
        except (msgspec.ValidationError, UnicodeError) as error:
            raise BadInput(f"{str(error)[:200]}. A tool's own arguments go in `arguments`.") from None
        if not asked.name:
            return finding.find(asked.find, asked.offset, offer)
        name, arguments = asked.name, {"json": arguments.get("json")} | asked.arguments
    given = {key: value for key, value in arguments.items() if key != "json"}
    operation = finding.named(name, offer)
    if operation.slow:  # so that no task is made of a slip
        try:
            operation.checked(given)
        except BadInput as error:
            raise BadInput(explain(error, operation, given, offer)) from None
    return Call(operation, given, arguments.get("json") in (True, "true"))


def caller_of(context: Context) -> Caller:
    """An OAuth client has the name that it was approved under. Others are told apart by their own word."""
    request, declared = context.request, context.session.client_params
    able = context.session.client_capabilities
    extras = {**(able.experimental or {}), **(able.extensions or {})} if able else {}
    model = Caller(is_operator=False, is_model=True, takes_media=not _MEDIA.isdisjoint(extras))
    if request is not None and request.state.caller != CLIENT:
        return model._replace(name=request.state.caller.name)
    # Over HTTP, the older protocol names the client only in a handshake, which is not kept.
    agent = "" if request is None else request.headers.get("user-agent", "").partition("/")[0]
    name = client_name(
        "stdio" if request is None else "token", declared.client_info.name if declared else agent
    )
    return model._replace(name=name)


@lru_cache
def client_name(credential: str, declared: str) -> str:
    return f"{credential}:" + (re.sub(r"[^\w.]+", "-", declared[:60]).strip("-") or "client")


def text_result(text: str, *, is_error: bool = False) -> Json:
    return _result([{"type": "text", "text": text}], is_error)


def _media_in(answer: Answer) -> list[Json]:
    if not (isinstance(answer, Media) and answer.content):
        return []
    return [
        {"type": answer.mime_type.partition("/")[0], "data": answer.content, "mimeType": answer.mime_type}
    ]


def _result(content: list[Json], is_error: bool) -> Json:
    return {"resultType": "complete", "content": content, "isError": is_error}
