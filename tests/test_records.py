"""Records cannot be rebuilt, so nothing may lose them."""

import glob
import os
import random
import select
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest
from proving import executors, require, script, states

from kg.model.errors import KgError, Refused
from kg.model.record import Record
from kg.store import records as module
from kg.store.records import Records


class Note(Record):
    KIND = "note"

    text: str


WRITER = """
import os, resource, signal, sys
from test_records import KgError, Note, Records
records, name = Records(sys.argv[1]), sys.argv[2]
if sys.argv[3:]:
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[3]), resource.RLIM_INFINITY))
try:
    for n in range(10**6):
        with records.changing():
            for half in "ab":
                records.add(Note(f"{name}.{n}.{half}", "x" * 20_000))
        os.write(1, f"{name}.{n}\\n".encode())
except KgError as error:
    sys.exit(error.message)
"""


def writer(folder, *arguments):
    command = [sys.executable, "-c", WRITER, str(folder), *arguments]
    return subprocess.Popen(
        command, cwd=Path(__file__).parent, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )


def assert_holds(folder, acknowledged):
    """All that was acknowledged, no half of anything, and room for more."""
    with closing(Records(str(folder))) as records:
        first, second = ({id[:-2] for id in records.ids(Note) if id[-1] == half} for half in "ab")
        assert first == second >= set(acknowledged)
        assert {len(each.text) for each in records.all(Note)} == {20_000}
        assert records.add(Note("after", "x" * 20_000))
        assert records.delete(Note, "after")
    with closing(sqlite3.connect(folder / "records.db")) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_writers_that_are_killed_lose_nothing_that_they_stored(tmp_path):
    chance, acknowledged = random.Random(1), []
    for round in range(2):
        writers = [writer(tmp_path, f"{round}-{n}") for n in range(3)]
        while writers:
            # One that holds the lock can starve the others, so the one that writes is killed first.
            [output, *_], _, _ = select.select([each.stdout for each in writers], [], [], 60)
            [each] = [each for each in writers if each.stdout is output]
            time.sleep(chance.random() / 20)
            each.kill()
            printed, errors = each.communicate()
            assert printed and not errors
            acknowledged += printed.split()
            writers.remove(each)
        assert_holds(tmp_path, acknowledged)


def test_a_write_that_the_system_refuses_is_an_error_and_loses_nothing(tmp_path):
    printed, errors = writer(tmp_path, "w", "500000").communicate()
    assert errors.startswith(f"Cannot use {tmp_path}/records.db") and len(printed.split()) > 3
    assert_holds(tmp_path, printed.split())


def test_a_full_disk_is_named_and_the_same_process_goes_on_once_there_is_room(tmp_path):
    with closing(Records(str(tmp_path))) as records:
        records.add(Note("kept", ""))
        records._connection().pragma("max_page_count", 20)  # SQLite then fails as it does on a full disk
        with pytest.raises(KgError, match=r"disk is full.*Nothing was lost"), records.changing():
            records.add(Note("half", ""))
            records.add(Note("large", "x" * 500_000))
        assert records.ids(Note) == {"kept"}
        records._connection().pragma("max_page_count", 10**6)
        assert records.add(Note("large", "x" * 500_000))


def test_an_inner_change_that_fails_is_undone_alone(tmp_path):
    with closing(Records(str(tmp_path))) as records:
        records.add(Note("kept", ""))
        with records.changing():
            records.add(Note("outer", ""))
            with pytest.raises(Refused), records.changing():
                records.add(Note("inner", ""))
                raise Refused("No.")
        assert records.ids(Note) == {"kept", "outer"}


def test_evidence_outlives_the_graph(trusting):
    executors(require(trusting, ["smoke"]), script("smoke", "pass", "lint")).commit()
    trusting.kg.verify(full=True)
    before = trusting.graph()
    trusting.kg.close()
    state = glob.glob(os.environ["KG_HOME"] + "/repositories/*/*")
    rebuilt = [path for path in state if "records.db" not in path and os.path.isfile(path)]
    assert any(path.endswith(".db") for path in rebuilt)
    for path in rebuilt:
        os.remove(path)
    del trusting.kg
    assert (states(trusting), trusting.graph()) == ({"smoke": "proven"}, before)


FORMAT_1 = """
    PRAGMA journal_mode = wal;
    CREATE TABLE record(serial INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT, id TEXT, "group" TEXT, body BLOB, UNIQUE(kind, id));
    CREATE INDEX record_group ON record(kind, "group");
    CREATE TABLE stamp(kind TEXT PRIMARY KEY, value TEXT) WITHOUT ROWID;
    INSERT INTO record VALUES (NULL, 'note', 'old', '', CAST('{"id":"old","text":"kept"}' AS BLOB));
    PRAGMA user_version = 1;
"""
SHOUT = """UPDATE record SET body = CAST(replace(body, 'kept', 'KEPT') AS BLOB);"""


def written(folder, sql):
    with closing(sqlite3.connect(folder / "records.db")) as connection:
        connection.executescript(sql)
    return closing(Records(str(folder)))


def test_the_first_format_is_read_and_migrated_whole_or_not_at_all(tmp_path, monkeypatch):
    with written(tmp_path, FORMAT_1) as records:
        assert records.all(Note) == [Note("old", "kept")]
    today = module.MIGRATIONS
    monkeypatch.setattr(module, "MIGRATIONS", (*today, SHOUT + "SELECT * FROM missing"))
    with closing(Records(str(tmp_path))) as records:
        with pytest.raises(KgError, match="missing"):
            records.all(Note)
        monkeypatch.setattr(module, "MIGRATIONS", today)
        assert records.all(Note) == [Note("old", "kept")]
    monkeypatch.setattr(module, "MIGRATIONS", (*today, SHOUT))
    with closing(Records(str(tmp_path))) as records:
        assert records.all(Note) == [Note("old", "KEPT")]


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        (FORMAT_1 + "PRAGMA user_version = 999", "newer kg"),
        ("PRAGMA user_version = 999", "newer kg"),
        (None, "damaged"),
    ],
    ids=["newer", "newer without a log", "damaged"],
)
def test_a_file_that_cannot_be_used_is_refused_untouched(tmp_path, sql, message):
    path = tmp_path / "records.db"
    with written(tmp_path, sql or "") as records:
        if sql is None:
            path.write_bytes(b"not a database" * 500)
        before = path.read_bytes()
        for use in (lambda: records.all(Note), lambda: records.add(Note("new", ""))):
            with pytest.raises(KgError, match=message):
                use()
    assert (path.read_bytes(), os.listdir(tmp_path)) == (before, ["records.db"])


def test_a_process_that_runs_while_a_newer_one_migrates_stops_using_the_file(tmp_path):
    with written(tmp_path, FORMAT_1) as records:
        assert records.add(Note("first", ""))
        written(tmp_path, "PRAGMA user_version = 999")
        for use in (lambda: records.all(Note), lambda: records.add(Note("second", ""))):
            with pytest.raises(Refused, match="newer kg"):
                use()


def test_a_record_that_cannot_be_read_is_named(tmp_path):
    sql = FORMAT_1.replace('"kept"', "1")
    with written(tmp_path, sql) as records, pytest.raises(KgError, match="a note record"):
        records.all(Note)
