"""Keeps what a release stores, for test_upgrade.py. Run it once, with that release's programs:

    /usr/bin/python3 tests/python/make_fixtures.py build/bin tests/fixtures/VERSION
"""

import argparse
import json
import os
import signal
import socket
import sqlite3
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

import conftest  # noqa: F401 (it finds the client)
from stored_streams import STREAMS, report
from support import Programs, eventually, run
from test_upgrade import KINDS, open_fixture, start


def fill(server):
    client = server.client
    for stream in STREAMS.values():
        stream.create(client)
        stream.send(client, 0, stream.snapshot)
    client.silence("plant", "10y", groups=["line-2"], note="being rebuilt")
    for name in STREAMS:
        client.acknowledge(name, client.alarms(name)[-1].id, "on it")
    assert [alarm.pattern for name in STREAMS for alarm in client.alarms(name)
            if alarm.is_open and alarm.acknowledged] == ["shift", "together"]
    # A clean stop takes a snapshot of each stream that has a new event.
    server.restart(signal.SIGTERM)

    for stream in STREAMS.values():
        stream.send(client, stream.snapshot, stream.stored)
    client.silence("market", "10y", channels=["oil0"], note="after the snapshot")
    client.acknowledge("market", 1, "after the snapshot")


def check_snapshots_and_logs(database):
    with closing(sqlite3.connect(database)) as tables:
        found = tables.execute("""
            SELECT name, parts, count(*) FROM streams JOIN records ON stream = id
            WHERE kind = 2 GROUP BY name""").fetchall()
    # The first entry is the restart.
    assert {name for name, parts, entries in found if parts and entries > 1} == set(STREAMS), found


def erase(broker, bucket, key):
    """Overwrites and removes what a key holds."""
    with socket.create_connection(("127.0.0.1", broker.port), 10) as link:
        lines = link.makefile("rb")
        link.sendall(b'CONNECT {"verbose": false}\r\nSUB answer 1\r\n')

        def ask(verb, **request):
            body = json.dumps(request)
            subject = f"$JS.API.STREAM.MSG.{verb}.KV_{bucket}"
            link.sendall(f"PUB {subject} answer {len(body)}\r\n{body}\r\n".encode())
            return json.loads(next(line for line in lines if line.startswith(b"{")))

        found = ask("GET", last_by_subj=f"$KV.{bucket}.{key}")
        assert ask("DELETE", seq=found["message"]["seq"])["success"]


def pack(folder, archive):
    def anonymous(member):
        member.uid = member.gid = member.mtime = 0
        member.uname = member.gname = ""
        return member

    for path in filter(Path.is_file, folder.rglob("*")):
        for private in ("PRIVATE KEY", str(folder.parent)):
            assert private.encode() not in path.read_bytes(), path
    with tarfile.open(archive, "w:xz") as tar:
        for path in sorted(folder.iterdir()):
            tar.add(path, path.name, filter=anonymous)


def make(programs, kind, release):
    data = programs.folder / "data"
    server, broker = start(programs, kind, data)
    fill(server)
    if broker:
        run("lockstep", "backup", programs.folder / "backup", "--server", server.address)
    server.stop(signal.SIGKILL)
    if broker:
        # The workers' private key, and the dead one's address, which a new one would call.
        erase(broker, "LOCKSTEP_SETTINGS", "peers")
        erase(broker, "LOCKSTEP_LEASES", "owners")
        broker.stop(signal.SIGINT)
    else:
        assert list(data.glob("segment-*"))
    pack(data, release / f"{kind}.tar.xz")
    # Only now, because SQLite empties its write-ahead log when it closes.
    check_snapshots_and_logs((programs.folder / "backup" if broker else data) / "lockstep.db")

    client = open_fixture(programs, release, kind).client
    eventually(client.streams)
    return {name: report(client, name) for name in STREAMS}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("programs", type=Path, help="the folder with lockstepd and lockstep")
    parser.add_argument("release", type=Path, help="the folder to write")
    arguments = parser.parse_args()
    if not (arguments.programs / "lockstepd").exists():
        parser.error(f"{arguments.programs} has no lockstepd")
    os.environ["PATH"] = f"{arguments.programs.resolve()}:{os.environ['PATH']}"
    arguments.release.mkdir(parents=True, exist_ok=True)
    reports = {}
    for kind in KINDS:
        with tempfile.TemporaryDirectory() as folder:
            programs = Programs(Path(folder))
            try:
                reports[kind] = make(programs, kind, arguments.release)
            finally:
                programs.stop()
    (arguments.release / "reported.json").write_text(
        json.dumps(reports, indent=1, sort_keys=True) + "\n")


if __name__ == "__main__":
    main()
