"""The tasks extension: a slow call gives a handle at once, and its state outlives the server."""

import logging
import os
import secrets
import threading
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any, ClassVar

import anyio
import mcp_types as types
from mcp import MCPError, Method
from mcp.server import Server
from mcp.server.mcpserver import require_client_extension
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from kg.api.mcp.calls import Call, Context, LatestProgress, caller_of
from kg.api.mcp.tools import Json
from kg.api.session import Session
from kg.model.caller import Caller
from kg.model.errors import Cancelled, KgError, Refused
from kg.model.faults import Internal
from kg.model.record import Record, now

if TYPE_CHECKING:
    from filelock import BaseFileLock

EXTENSION = "io.modelcontextprotocol/tasks"
MAX_RUNNING, MAX_RUNNING_FOR_CLIENT = 16, 4
MAX_KEPT, MAX_KEPT_FOR_CLIENT = 500, 50
_LIFE = timedelta(days=1)
_POLL_SECONDS = 0.5


class Task(Record):
    KIND: ClassVar[str] = "task"

    client: str
    created: str
    updated: str
    status: str = "working"  # then completed, failed or cancelled, for good
    message: str = "Started"
    is_unwanted: bool = False  # the cancellation may have come through another process
    result: Json | None = None

    @property
    def is_expired(self) -> bool:
        return self.status != "working" and datetime.fromisoformat(self.created) + _LIFE < datetime.now(UTC)

    def on_wire(self, result_type: str) -> Json:
        fields = {
            "resultType": result_type,
            "taskId": self.id,
            "status": self.status,
            "statusMessage": self.message,
            "createdAt": self.created,
            "lastUpdatedAt": self.updated,
            "ttlMs": int(_LIFE.total_seconds() * 1000),
            "pollIntervalMs": int(_POLL_SECONDS * 1000),
        }
        if self.status == "failed":
            return fields | {"error": {"code": types.INTERNAL_ERROR, "message": self.message}}
        return fields | ({"result": self.result} if self.result else {})


class _TaskParameters(types.RequestParams):
    task_id: str


class Tasks:
    """Whoever runs a task holds a lock on a file of its own, which the system frees if that process dies."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._cancellations: dict[str, threading.Event] = {}  # of the tasks that run here

    def start(self, call: Call, who: Caller) -> Json:
        task = Task(secrets.token_hex(16), who.name, now(), now())
        with self._session.records.changing():
            self._make_room(who.name)
            self._session.records.add(task)
            lock = self._lock(task.id)
            lock.acquire()
        cancelled = self._cancellations[task.id] = threading.Event()
        running = who._replace(cancelled=cancelled)
        threading.Thread(target=self._run, args=(task.id, call, running, lock), daemon=True).start()
        return task.on_wire("task")

    def get(self, id: str, client: str) -> Json:
        return self._own(id, client).on_wire("complete")

    def update(self, id: str, client: str) -> Json:
        """No task asks for input, so any that is sent is ignored."""
        self._own(id, client)
        return {}

    def cancel(self, id: str, client: str) -> Json:
        self._change(self._own(id, client).id, is_unwanted=True)
        if cancelled := self._cancellations.get(id):
            cancelled.set()
        return {}

    def _run(self, id: str, call: Call, who: Caller, lock: "BaseFileLock") -> None:
        progress, ended = LatestProgress(), threading.Event()
        threading.Thread(target=self._follow, args=(id, progress, ended), daemon=True).start()
        try:
            result = call.result(self._session, who._replace(progress=progress))
            self._change(id, status="completed", message="Finished", result=result)
        except Cancelled:
            self._change(id, status="cancelled", message="Cancelled by the client")
        except Internal as error:
            self._change(id, status="failed", message=error.message)
        except Exception:
            logging.getLogger(__name__).exception("The task of %s failed", call.operation.tool)
            self._change(id, status="failed", message="Internal error. The server's log has the cause.")
        finally:
            ended.set()
            del self._cancellations[id]
            _remove(lock)

    def _follow(self, id: str, progress: LatestProgress, ended: threading.Event) -> None:
        while not ended.wait(_POLL_SECONDS):
            task = self._session.records.get(Task, id)
            if task and task.is_unwanted and (cancelled := self._cancellations.get(id)):
                cancelled.set()
            if task and (state := progress.state) and state[2] != task.message:
                self._change(id, message=state[2])

    def _own(self, id: str, client: str) -> Task:
        task = self._session.records.get(Task, id)
        if task and task.client == client and not (task := self._settled(task)).is_expired:
            return task
        raise MCPError(types.INVALID_PARAMS, "This client has no such task. It may have expired.")

    def _settled(self, task: Task) -> Task:
        """Marked as failed if nobody is running it."""
        if task.status != "working":
            return task
        lock = self._lock(task.id)
        try:
            lock.acquire()
        except TimeoutError:
            return task
        _remove(lock)
        message = "The server stopped before the task ended. Call the tool again."
        return self._change(task.id, status="failed", message=message) or task

    def _change(self, id: str, **fields: Any) -> Task | None:
        """A task that has ended stays as it is."""
        records = self._session.records
        with records.changing():
            task = records.get(Task, id)
            if task and task.status == "working":
                for name, value in (fields | {"updated": now()}).items():
                    setattr(task, name, value)
                records.put(task)
            return task

    def _make_room(self, client: str) -> None:
        tasks = [self._settled(task) for task in self._session.records.all(Task)]
        running = [task.client for task in tasks if task.status == "working"]
        if len(running) >= MAX_RUNNING or running.count(client) >= MAX_RUNNING_FOR_CLIENT:
            raise Refused(
                f"At most {MAX_RUNNING_FOR_CLIENT} tasks run for one client, and {MAX_RUNNING} for all."
                " Wait for one to end, or cancel one."
            )
        ended = [task for task in tasks if task.status != "working"]
        own = [task for task in ended if task.client == client]
        expired = [task for task in ended if task.is_expired]
        for task in (*expired, *own[:-MAX_KEPT_FOR_CLIENT], *ended[:-MAX_KEPT]):
            self._session.records.delete(Task, task.id)

    def _lock(self, id: str) -> "BaseFileLock":
        from filelock import FileLock

        path = os.path.join(os.path.dirname(self._session.records.path), f"task-{id}.lock")
        return FileLock(path, blocking=False, thread_local=False)


def _remove(lock: "BaseFileLock") -> None:
    lock.release()
    with suppress(OSError):
        os.remove(lock.lock_file)


def accepts_tasks(context: Context) -> bool:
    capabilities = context.session.client_capabilities
    declared = capabilities.extensions if capabilities else None
    return context.protocol_version in MODERN_PROTOCOL_VERSIONS and EXTENSION in (declared or ())


def add_tasks(server: Server[Any], tasks: Tasks) -> None:
    def add(name: str, act: Callable[[str, str], Json]) -> None:
        async def handle(context: Context, parameters: _TaskParameters) -> Any:
            if context.protocol_version not in MODERN_PROTOCOL_VERSIONS:  # its tasks have another shape
                raise MCPError(types.METHOD_NOT_FOUND, "Method not found", name)
            require_client_extension(context, EXTENSION)
            try:
                return await anyio.to_thread.run_sync(act, parameters.task_id, caller_of(context).name)
            except KgError as error:
                raise MCPError(types.INTERNAL_ERROR, str(error)) from None

        server.add_method(Method(name, _TaskParameters, types.Result, name_param="taskId"), handle)

    server.extensions[EXTENSION] = {}
    add("tasks/get", tasks.get)
    add("tasks/update", tasks.update)
    add("tasks/cancel", tasks.cancel)
