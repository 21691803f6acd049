"""Every release opens what earlier ones stored, and goes on from there. See make_fixtures.py."""

import json
import signal
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from stored_streams import LINGER, STREAMS, report
from support import NATS_SERVER, Server, eventually, free_port

KINDS = ("server", "cluster")
FIXTURES = Path(__file__).resolve().parents[1] / "fixtures"
RELEASES = sorted(path.parent.name for path in FIXTURES.glob("*/reported.json"))

pytestmark = [pytest.mark.parametrize("kind", KINDS), pytest.mark.parametrize("release", RELEASES)]


def start(programs, kind, data):
    """A server that keeps its streams in `data`, and the broker if it has one."""
    broker, flags = None, []
    if kind == "cluster":
        port = free_port()
        broker = programs.start(NATS_SERVER, "-a", "127.0.0.1", "-p", port, "-js", "-sd", data)
        broker.port = port
        eventually(lambda: "Server is ready" in broker.log())
        data, flags = data.with_name(f"{data.name}-worker"), ["--nats", f"127.0.0.1:{port}"]
    programs.started.append(Server(data, flags))
    return programs.started[-1], broker


def open_fixture(programs, release, kind):
    data = programs.folder / "fixture"
    with tarfile.open(release / f"{kind}.tar.xz") as tar:
        tar.extraction_filter = getattr(tarfile, "data_filter", None)
        tar.extractall(data)
    return start(programs, kind, data)[0]


@pytest.fixture
def upgraded(programs, release, kind):
    return open_fixture(programs, FIXTURES / release, kind)


@pytest.fixture
def reported(release, kind):
    return json.loads((FIXTURES / release / "reported.json").read_text())[kind]


def assert_holds(now, then, where):
    """A later release may add fields."""
    if isinstance(then, dict):
        for key in then:
            assert key in now, where
            assert_holds(now[key], then[key], f"{where}.{key}")
    elif isinstance(then, list):
        assert len(now) == len(then), where
        for i, pair in enumerate(zip(now, then)):
            assert_holds(*pair, f"{where}[{i}]")
    else:
        assert now == then, where


def assert_silences(now, then, name):
    """No silence is longer than ten years, so one day the fixture's are over."""
    def ending(silences, later):
        today = pd.Timestamp.now("UTC")
        return [one for one in silences if later(pd.Timestamp(one["end_time"]) - today)]

    margin = pd.Timedelta(hours=1)
    assert_holds(*(ending(one, lambda left: left > margin) for one in (now, then)), name)
    assert not ending(now, lambda left: left < -margin), name


def assert_learned(client, name, then):
    now = report(client, name)
    assert client.status(name).raw.warmup_progress == 1, name
    assert set(now["waiting"]) <= set(then["waiting"]), name
    assert now["factors"] >= then["factors"], name
    for cycle in then["cycles"]:
        unit = "period_seconds" if "period_seconds" in cycle else "period_rows"
        assert any(one.get(unit) == pytest.approx(cycle[unit], rel=0.02)
                   and one.get("channels", 0) >= cycle["channels"] for one in now["cycles"]), name


def assert_alarm_rows(client, name):
    stream = STREAMS[name]
    sent = pd.DataFrame(stream.values, stream.times, stream.names)
    for alarm in client.alarms(name):
        rows = client.evidence(name, alarm.id)
        np.testing.assert_allclose(rows, sent.loc[rows.index, rows.columns], 1e-6, err_msg=name)


def assert_whole(client, reported):
    assert [status.name for status in client.streams()] == sorted(reported)
    for name, then in reported.items():
        now = report(client, name)
        for part in ("stream", "rows", "last_time", "open_alarm_ids", "alarms"):
            assert_holds(now[part], then[part], f"{name}.{part}")
        assert_silences(now["silences"], then["silences"], name)
        assert_learned(client, name, then)
        assert_alarm_rows(client, name)


def test_streams_are_whole_and_ordinary_rows_raise_no_alarm(upgraded, reported):
    client = upgraded.client
    assert_whole(client, reported)
    upgraded.restart(signal.SIGTERM)
    assert_whole(client, reported)

    for name, then in reported.items():
        stream = STREAMS[name]
        over = stream.stored + LINGER
        stream.send(client, stream.stored, over)
        assert list(client.status(name).open_alarm_ids) == then["open_alarm_ids"], name
        assert_learned(client, name, then)
        # These cover several cycles and a period of maintenance.
        stream.send(client, over, stream.stored + 300)
        alarms = client.alarms(name)
        assert alarms[len(then["alarms"]):] == [], name
        assert [alarm.id for alarm in alarms if alarm.is_open] == [], name
        assert [alarm.acknowledged for alarm in alarms] == [
            "acknowledgement" in alarm for alarm in then["alarms"]], name
        # Ticks that were lost while they waited would leave fewer.
        assert client.status(name).rows == then["rows"] + 300, name
        assert_learned(client, name, then)

    later = {name: report(client, name) for name in reported}
    upgraded.restart(signal.SIGKILL)
    assert_whole(client, later)


def test_a_gross_event_in_the_first_rows_is_heard(upgraded, reported):
    for name, then in reported.items():
        stream = STREAMS[name]
        values = stream.values.copy()
        # It grows, because a step in a price would be only one gross return.
        rows = slice(stream.stored, stream.stored + 8)
        values[rows, stream.names.index(stream.victim)] += stream.gross * np.arange(1, 9)
        stream.send(upgraded.client, rows.start, rows.stop, values)
        alarms = upgraded.client.alarms(name)
        # It may join an alarm that was open.
        assert [stream.victim] in [alarm.names[:1] for alarm in alarms if alarm.is_open], name
        assert [alarm.id for alarm in alarms] == list(range(1, len(alarms) + 1)), name
