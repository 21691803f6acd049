"""No row is dropped or doubled in silence, and no damaged backup passes for a whole one."""

import gzip
import os
import sqlite3
import subprocess

import numpy as np
import pandas as pd
import pytest
from support import eventually, http, metric, plant, run, scan

import lockstep
from lockstep.v1 import service_pb2

HOUR = pd.Timedelta("1h")


def live(rows=600, **options):
    """It ends an hour ago."""
    return plant(rows, end=pd.Timestamp.now("UTC").floor("min") - HOUR, **options)


def put(server, frame, query="", **options):
    return http(f"{server.url}/v1/rows?stream=s{query}", frame.to_csv(**options), "PUT")


def pages(server, stream="s"):
    last = server.client.status(stream).raw.revision
    watch = server.client.watch(stream, 0)
    return [event.alarm.id for _, event in zip(range(last), watch) if event.paging == "page"]


def by_python(server, frame, _):
    server.client.send("s", frame)


def by_http(server, frame, _):
    assert put(server, frame)[0] == 200


def by_cli(server, frame, folder):
    frame.to_csv(folder / "s.csv")
    server.cli("send", folder / "s.csv", "--stream", "s")


def by_grpc(server, frame, _):
    push = service_pb2.PushRequest(stream="s")
    for time, values in frame.iterrows():
        push.batch.rows.add(values=values).time.FromNanoseconds(time.value)
    lockstep.Client(server.address).call("Push", push)


@pytest.mark.parametrize("send", [by_python, by_http, by_cli, by_grpc])
def test_the_right_rows_get_past_one_from_a_fast_clock(server, tmp_path, send):
    frame = live()
    server.client.send("s", frame[:300])
    send(server, frame[300:301].shift(freq=15 * HOUR), tmp_path)
    server.restart()
    send(server, frame[301:], tmp_path)
    assert server.client.status("s").rows == 600
    [alarm] = server.client.alarms("s")
    assert alarm.opened_time == frame.index[400]


def test_a_file_with_a_fast_row_or_in_local_time_can_be_sent_again(server, tmp_path):
    frame = live(100)
    fast = frame[:1].shift(freq=12 * HOUR)
    for end in 50, 60, 60, 70:
        by_cli(server, pd.concat([frame[:end], fast]), tmp_path)
    assert server.client.status("s").rows == 71
    server.client.delete("s")
    for end in 1, 50, 50, 70:
        by_cli(server, frame[:end].shift(freq=9 * HOUR), tmp_path)
    assert server.client.status("s").rows == 70


def test_an_operator_can_set_the_clock_back(server):
    frame = live(100)
    server.client.send("s", frame)
    assert server.client.send("s", frame[90:].shift(freq="1s")).rows == 1
    server.cli("update", "s", "--set-clock-back", frame.index[50].isoformat())
    server.restart()
    assert server.client.send("s", frame.shift(freq="-1s")).rows == 49
    assert "only to before" in server.cli("update", "s", "--set-clock-back", "now", ok=False).stderr


def test_http_says_when_rows_come_too_late_and_takes_a_repeat(server):
    frame = live()
    for part in frame[:300], frame[:500], frame[:500], frame[490:510]:
        assert put(server, part)[0] == 200
    for late in frame[505:506].shift(freq="1s"), frame[509:510] + 1, frame[5:7].shift(freq="1s"):
        status, text = put(server, late)
        assert status == 400 and "too late" in text
    assert put(server, pd.concat([frame[505:506].shift(freq="1s"), frame[510:520]]))[0] == 400
    assert "future" in put(server, pd.concat([frame[520:], frame[:1].shift(freq="9D")]))[1]
    assert server.client.status("s").rows == 600
    assert metric(server, 'lockstep_stream_late_rows_total{stream="s"}') == 5


def test_http_says_when_ticks_come_too_late(server):
    frame = live(20)
    assert put(server, frame[list("abc")].reindex(columns=frame.columns), "&interval=1m")[0] == 200
    assert put(server, frame[list("abc")])[0] == 200
    status, text = put(server, frame[["d"]][:3])
    assert status == 400 and "3 values that came too late" in text


@pytest.mark.parametrize("over_http", [False, True])
def test_a_file_without_times_is_applied_once(server, tmp_path, over_http):
    def send(frame, append=False):
        if over_http:
            assert put(server, frame, "&append=true" * append, index=False)[0] == 200
        else:
            frame.to_csv(tmp_path / "s.csv", index=False)
            server.cli("send", tmp_path / "s.csv", "--stream", "s", *["--append"] * append)
        return server.client.status("s").rows

    frame = plant()
    assert [send(frame[:100]), send(frame[:100]), send(frame[:150])] == [100, 100, 150]
    server.restart()
    assert send(frame[:150]) == 150
    assert send(frame[:150], append=True) == 300
    assert send(frame[:151].drop(frame.index[140])) == 450
    idle = frame[:50] * 0
    assert [send(idle), send(idle)] == [500, 550]


@pytest.mark.parametrize("way", ["python", "http", "cli"])
def test_of_history_without_times_only_an_open_alarm_pages(server, tmp_path, way):
    frame = plant(1400, event=np.r_[400:420, 690:720, 1000:1020]).reset_index(drop=True)
    for part in frame[:700], frame[700:]:
        part.to_csv(tmp_path / "s.csv", index=False)
        {"python": lambda: server.client.send("s", part),
         "http": lambda: put(server, part, index=False),
         "cli": lambda: server.cli("send", tmp_path / "s.csv", "--stream", "s")}[way]()
    assert server.client.status("s").alarms == 3
    assert sorted(set(pages(server))) == [2, 3]


def test_a_backup_names_a_damaged_stream_and_fails(programs, server, tmp_path):
    for stream in "good", "bad":
        server.client.send(stream, plant())
    server.cli("backup", tmp_path / "whole")
    server.restart(15)
    server.client.status("bad")
    with sqlite3.connect(server.folder / "lockstep.db") as database:
        database.execute("UPDATE records SET crc32 = 1 WHERE kind = 3 AND stream = "
                         "(SELECT id FROM streams WHERE name = 'bad')")
    for folder in "unnoticed", "noticed":
        said = server.cli("backup", tmp_path / folder, ok=False).stderr
        assert '1 damaged stream: "bad"' in said and "saved every" not in said
        server.restart()
    server.stop()
    os.replace(tmp_path / "noticed/lockstep.db", server.folder / "lockstep.db")
    for name in "lockstep.lock", "lockstep.db-wal", "lockstep.db-shm":
        (server.folder / name).unlink()
    server.start()
    assert server.client.status("good").rows == 600


def test_on_a_disk_that_another_has_filled_it_restarts_and_deletes(programs, tmp_path):
    disk = tmp_path / "program-1"
    disk.mkdir()
    if subprocess.run(["unshare", "--map-root-user", "--mount", "true"]).returncode != 0:
        pytest.skip("it needs a mount namespace")
    holder = programs.start("unshare", "--map-root-user", "--mount", "sh", "-c",
                            'mount -t tmpfs -o size=64m disk "$0" && echo up && sleep 300', disk)
    eventually(lambda: "up" in holder.log())
    inside = ["nsenter", "--target", holder.process.pid, "--user", "--mount",
              "--preserve-credentials"]
    server = programs.lockstepd("--min-free-disk-mib", 1, prefix=inside,
                                config="notify: [{webhook: 'http://127.0.0.1:1'}]")
    rng = np.random.default_rng(1)
    for stream in "a", "b", "c":
        server.client.send(stream, rng.normal(size=(400, 800)))

    def fill():
        run(*inside, "sh", "-c", 'cat /dev/zero >>"$0/other"', disk, ok=False)

    fill()
    server.client.delete("a")
    for how in 15, 9:
        server.stop(how)
        fill()
        server.start()
        assert server.client.status("c").rows == 400
    fill()
    # Until it has seen that, a write is in doubt, and the client keeps asking about it.
    eventually(lambda: http(server.url + "/readyz")[0] == 503)
    with pytest.raises(lockstep.LockstepError, match="disk"):
        server.client.send("c", rng.normal(size=(10, 800)))
    server.client.delete("b")
    eventually(lambda: server.client.send("d", np.zeros((1, 1))), 10)
    assert [one.name for one in server.client.streams()] == ["c", "d"]


def test_a_newest_first_table_without_a_temporary_folder_is_no_404(programs):
    server = programs.lockstepd(prefix=["env", "TMPDIR=/absent"])
    assert put(server, plant()[::-1])[0] == 200
    status, text = put(server, plant(9000)[::-1])
    assert status == 500 and "TMPDIR" in text


def test_ended_maintenance_makes_room_and_what_is_to_come_does_not(server):
    server.client.send("s", np.zeros((1000, 1)))

    def add(starts):
        periods = [{"start_row": row, "end_row": row + 1} for row in starts]
        return server.client.call("UpdateStream", service_pb2.UpdateStreamRequest(
            stream="s", add_maintenance=periods)).config.maintenance

    add(range(1000))
    assert [period.start_row for period in add(range(1000, 1999))] == list(range(999, 1999))
    with pytest.raises(lockstep.LockstepError, match="at most"):
        add([3000, 3001])


def test_messages_name_the_cause(tmp_path):
    def said(frame, *flags, ok=True):
        (tmp_path / "f").write_text(frame if isinstance(frame, str) else frame.to_csv())
        return run("lockstep", "scan", tmp_path / "f", *flags, ok=ok).stderr

    assert "in the future" in said(plant().to_csv().replace("2024-", "2300-"), ok=False)
    negative = said(-plant(), "--transform", "log-return")
    assert "above zero" in negative and "ended during" not in negative


def test_unusual_but_sound_files_give_the_alarms_of_a_clean_one(tmp_path):
    def alarms(content):
        (tmp_path / "f").write_bytes(content)
        return [(one["opened_row"], sorted(channel["name"] for channel in one["channels"]))
                for one in scan(tmp_path / "f")]

    frame = plant()
    clean = alarms(frame.to_csv().encode())
    assert clean == [("400", ["b", "c"])]
    lines = frame.reset_index().to_json(orient="records", lines=True, date_format="iso")
    assert alarms(f"# exported, {{by}} hand\n\n// again\n{lines}".encode()) == clean
    assert alarms(gzip.compress(frame.to_csv().encode()) + bytes(100_000)) == clean
    assert alarms((frame + 1e12).to_csv().encode()) == clean
