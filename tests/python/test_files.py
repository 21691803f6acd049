"""Files and rows on their way in, and alarms on their way to a spreadsheet."""

import csv
import io
import json
import subprocess

import pandas as pd
import pytest
from support import eventually, http, plant, run, scan


def served(server, stream="s"):
    lines = run("lockstep", "alarms", stream, "--json", "--server", server.address).stdout
    return [json.loads(line) for line in lines.splitlines()]


def long_form(frame):
    return frame.stack().rename_axis(["time", "sensor"]).rename("value")


def test_every_form_that_pandas_writes_gives_the_same_alarms(tmp_path):
    frame = plant()
    frame.to_csv(tmp_path / "wide.csv")
    frame.to_csv(tmp_path / "wide.tsv.gz", sep="\t", decimal=",", encoding="utf-16")
    frame.reset_index().to_json(tmp_path / "lines.jsonl", orient="records", lines=True)
    frame.reset_index().to_json(tmp_path / "array.json", orient="records", date_format="iso")
    frame.reset_index().melt("time").to_csv(tmp_path / "melted.csv")
    long_form(frame).to_csv(tmp_path / "stacked.csv.gz")
    expected = scan(tmp_path / "wide.csv")
    assert expected
    for path in tmp_path.iterdir():
        assert scan(path) == expected, path.name


@pytest.mark.parametrize("shape", [lambda frame: frame, long_form])
def test_follow_sends_a_file_as_it_grows_and_is_replaced(programs, server, tmp_path, shape):
    frame, path = plant(), tmp_path / "log.csv"
    frame.to_csv(tmp_path / "whole.csv")
    text = shape(frame[:500]).to_csv()
    path.write_text("")
    programs.start("lockstep", "send", path, "--stream", "s", "--follow", "--server",
                   server.address)
    middle = text.index(str(frame.index[300])) + 5
    for part, rows in (text[:middle], 300), (text[middle:], 500):
        with path.open("a") as log:
            log.write(part)
        eventually(lambda: server.client.status("s").rows == rows)
    path.rename(tmp_path / "old.csv")
    shape(frame[490:]).to_csv(path)
    eventually(lambda: server.client.status("s").rows == 600)
    assert served(server) == scan(tmp_path / "whole.csv")


def test_follow_does_not_lag_behind_a_pipe(programs, server):
    sender = programs.start("lockstep", "send", "-", "--stream", "s", "--follow", "--server",
                            server.address, stdin=subprocess.PIPE).process
    for row in range(1, 4):
        sender.stdin.write(b'{"time": %d, "a": 1}\n' % row)
        sender.stdin.flush()
        eventually(lambda: server.client.status("s").rows == row)
    sender.stdin.close()
    assert sender.wait() == 0


def test_rows_over_http_give_the_alarms_of_scan(server, tmp_path):
    frame, url = plant(), server.url + "/v1/rows?stream=a%2Fb&false_alarm_every=30d"
    frame.to_csv(tmp_path / "whole.csv")
    frame[:300].to_csv(tmp_path / "first.csv")
    answer = json.loads(run("curl", "-sS", "-T", tmp_path / "first.csv", url).stdout)
    assert 'times from "time"' in answer["notes"][0]
    rest = frame[290:-1].iloc[:, ::-1].reset_index().to_json(orient="records")
    ack = json.loads(run("curl", "-sS", "--json", "@-", url, input=rest).stdout)["ack"]
    assert (ack["applied_rows"], ack["skipped_rows"]) == ("299", "10")
    assert http(url, '{"time": "2024-03-04", "b": 20}', "PUT")[0] == 200
    assert server.client.status("a/b").rows == 600
    assert served(server, "a/b") == scan(tmp_path / "whole.csv", "--false-alarm-every", "30d")


@pytest.mark.parametrize("query, body, headers, code, cause", [
    ("stream=s", "a\n1\n2\nx\n", {}, 400, "line 4"),
    ("stream=s&transform=log", "a\n1\n", {}, 400, "log-return"),
    ("stream=s&groups=/etc/hosts", "a\n1\n", {}, 400, "no such key"),
    ("stream=%FF", "a\n1\n", {}, 400, "not UTF-8"),
    ("", "a\n1\n", {}, 400, "name the stream"),
    ("stream=s", "a\n1\n", {"Content-Type": "text/plain"}, 400, "text/csv"),
    ("stream=s", "a\n1\n", {"Origin": "http://elsewhere.example"}, 403, "another site"),
])
def test_bad_rows_over_http_change_nothing(server, query, body, headers, code, cause):
    status, answer = http(f"{server.url}/v1/rows?{query}", body, "POST",
                          {"Content-Type": "text/csv", **headers})
    assert status == code and cause in json.loads(answer)["message"]
    assert server.client.streams() == []


def test_csv_of_alarms_keeps_names_as_text(server, tmp_path):
    plant(names=["a", '=1+1,"x"', "@b", "c"]).to_csv(tmp_path / "plant.csv")
    text = run("lockstep", "scan", tmp_path / "plant.csv", "--csv").stdout
    [alarm] = csv.DictReader(io.StringIO(text))
    assert alarm["channels"] in ('\'=1+1,"x", @b', '\'@b, =1+1,"x"')
    assert pd.Timestamp(alarm["onset_time"]) == plant().index[400]
    run("lockstep", "send", tmp_path / "plant.csv", "--stream", "s", "--server", server.address)
    assert run("lockstep", "alarms", "s", "--csv", "--server", server.address).stdout == text
