"""Sources that the config file declares, and its reloading."""

import json
import signal

import pandas as pd
import pytest
from support import (channels_of, eventually, free_port, latest, metric, plant, running, scan,
                     sources_of)


def reload(server, path, text):
    before = server.log().count("reloaded")
    path.write_text(text)
    server.process.send_signal(signal.SIGHUP)
    eventually(lambda: server.log().count("reloaded") > before)


def test_a_long_form_file_gains_and_loses_channels(programs, tmp_path):
    path = tmp_path / "log.csv"
    server = programs.lockstepd(config=f"streams: [{{name: s, file: {path}, retire_after: 50}}]")
    eventually(lambda: "No such file" in server.cli("status", "s").stdout)
    assert metric(server, 'lockstep_source_up{kind="file",source="s"}') == 0
    frame = plant(event=slice(0))

    def append(part, names):
        lines = part[list(names)].stack().rename_axis(["time", "tag"]).rename("value")
        lines.to_csv(path, mode="a", header=not path.exists())

    append(frame[:100], "abc")
    running(server, "s")
    append(frame[100:200], "bcd")
    eventually(lambda: server.client.status("s").rows >= 199)
    server.stop()
    append(frame[200:300], "bcd")
    server.start()
    eventually(lambda: server.client.status("s").rows >= 299)
    append(frame[300:301], "bcd")
    eventually(lambda: server.client.status("s").rows >= 300)
    assert list(channels_of(server, "s")) == ["b", "c", "d"]
    stored = latest(server, "s").d.loc[frame.index[150].value:frame.index[299].value]
    assert stored.tolist() == pytest.approx(frame.d[150:300].tolist(), abs=1e-3)
    assert metric(server, 'lockstep_source_lag_seconds{kind="file",source="s"}') > 1e6


def test_a_file_without_times_resumes_where_it_was(programs, tmp_path):
    path, frame = tmp_path / "log.csv", plant()
    frame[:300].to_csv(path, index=False)
    server = programs.lockstepd(config=f"streams: [{{name: s, file: {path}}}]")
    running(server, "s")
    server.stop()
    frame[300:].to_csv(path, mode="a", index=False, header=False)
    server.start()
    running(server, "s")
    assert server.client.status("s").rows == 600
    assert [alarm.opened_row for alarm in server.client.alarms("s")] == [
        int(alarm["opened_row"]) for alarm in scan(path)] != []


def test_a_prometheus_that_starts_later_fills_a_fleet(programs):
    port = free_port()
    server = programs.lockstepd(config=json.dumps({"streams": [{
        "name": "load", "prometheus": f"http://127.0.0.1:{port}", "query": "load",
        "stream_by": "team", "false_alarm_every": "30d"}]}))
    eventually(lambda: sources_of(server)["load"]["state"] == "STATE_FAILING")
    frame = plant(end=pd.Timestamp.now("UTC").floor("1min") - pd.Timedelta("1min"))
    programs.prometheus({f'load{{host="{name}",team="{"x" if name < "d" else "y"}"}}': frame[name]
                         for name in frame}, port=port)
    running(server, "load")
    server.restart()
    running(server, "load")
    x, y = server.client.streams()
    assert (x.name, x.channels, x.alarms, y.name, y.alarms) == ("load/x", 3, 1, "load/y", 0)
    assert 600 <= x.rows <= 602
    assert server.client.alarms("load/x")[0].opened_row == 400


def test_a_stream_without_channels_takes_those_of_its_first_file(programs, tmp_path):
    server = programs.lockstepd(config="streams: [{name: s, warmup: 1200}]")
    plant().to_csv(tmp_path / "a.csv")
    server.cli("send", tmp_path / "a.csv", "--stream", "s")
    assert server.client.status("s").raw.warmup_progress == 0.5


def test_sighup_reloads_and_a_bad_file_changes_nothing(programs, hook, tmp_path):
    path, config = tmp_path / "log.csv", tmp_path / "lockstep.yaml"
    path.write_text("a\n1\n2\n3\n")
    server = programs.lockstepd(config="")
    good = (f"streams: [{{name: s, file: {path}, channels: [{{name: a, highest: 10}}]}}]\n"
            f"notify: [{{webhook: '{hook.url}'}}]\n")
    reload(server, config, good + "max_streams: 5")
    assert "at the next start" in server.log()
    running(server, "s")
    reload(server, config, "streams: [{name: t, channels: [a]}, {name: u, warmup: soon}]")
    assert "nothing has changed" in server.log() and "streams[1].warmup" in server.log()
    with path.open("a") as log:
        log.write("11\n")
    eventually(lambda: hook.taken)
    reload(server, config, f"notify: [{{webhook: '{hook.url}', labels: {{team: a}}}}]")
    assert sources_of(server) == {}
    server.cli("send", "-", "--stream", "s", input="a\n" + "1\n" * 100)
    eventually(lambda: len(hook.taken) == 2)
    assert hook.seen() == [("s", "PAGING_PAGE"), ("s", "PAGING_RESOLVE")]
    assert hook.taken[1]["labels"] == {"team": "a"} and len(server.client.streams()) == 1


def test_each_row_of_rotated_files_and_later_headers_is_stored_once(programs, tmp_path):
    path, config = tmp_path / "log.csv", tmp_path / "lockstep.yaml"
    path.write_text("a\n1\n2\n3\n")
    server = programs.lockstepd(config=f"streams: [{{name: s, file: {path}}}]")
    running(server, "s")
    path.rename(tmp_path / "old.csv")
    path.write_text("a,b\n4,0\n5,0\n")
    eventually(lambda: server.client.status("s").rows == 5)
    with path.open("a") as log:
        log.write(f"a,b,{'c' * 300}\n6,0,1\n")
    eventually(lambda: server.client.status("s").channels == 3)
    good = config.read_text()
    reload(server, config, good.replace("}", ", false_alarm_every: 30d}"))
    assert "nothing has changed" in server.log()
    config.write_text(good)
    server.restart()
    with path.open("a") as log:
        log.write("7,0,1\n")
    eventually(lambda: latest(server, "s", "a").a.max() == 7)
    assert latest(server, "s", "a").a.tolist() == [1, 2, 3, 4, 5, 6, 7]
