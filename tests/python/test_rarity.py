"""Rarity as users meet it: scores, sorting, explanations and pages for an alarm that escalates."""

import io
import json
import re
import signal

import numpy as np
import pandas as pd
import pytest
from support import eventually, http, metric, plant, run, scan

from lockstep.v1 import service_pb2

STANDARD = ("--baseline", "standard")


def scores(*words):
    printed = run("lockstep", "scan", "--scores", "-", *words).stdout
    return pd.read_csv(io.StringIO(printed))


def cli(server, *words):
    return run("lockstep", *words, "--server", server.address).stdout


def test_scores_have_every_row_and_agree_with_the_alarms(tmp_path):
    frame = plant()
    frame.to_csv(tmp_path / "in.csv")
    [alarm] = scan(tmp_path / "in.csv", "--scores", tmp_path / "out.csv")
    table = pd.read_csv(tmp_path / "out.csv")
    assert table.equals(scores(tmp_path / "in.csv"))
    assert list(table) == ["row", "time", "rarity"] and list(table.row) == list(range(600))
    assert list(pd.to_datetime(table.time)) == list(frame.index.tz_localize("UTC"))
    assert (table.rarity[:250] == 0).all()
    assert table.row[table.rarity > 4].min() == int(alarm["opened_row"])
    assert table.rarity.max() == pytest.approx(alarm["rarity"], abs=0.01)

    np.save(tmp_path / "in.npy", frame.to_numpy())
    assert list(scores(tmp_path / "in.npy")) == ["row", "rarity"]


def test_a_long_form_file_has_the_scores_of_its_wide_form(tmp_path):
    frame = plant(rows=60_000)
    frame.to_csv(tmp_path / "wide.csv")
    frame.stack().rename_axis(["time", "tag"]).rename("value").to_csv(tmp_path / "long.csv")
    assert scores(tmp_path / "long.csv").equals(scores(tmp_path / "wide.csv"))


def test_shares_point_to_the_channels_and_are_safe_in_a_spreadsheet(tmp_path):
    plant(names=["rarity", "=1+1", 'a,"b"', "d"]).to_csv(tmp_path / "in.csv")
    table = scores(tmp_path / "in.csv", "--shares")
    assert list(table)[3:] == ["rarity (channel)", "'=1+1", 'a,"b"', "d"]
    assert table.iloc[:, :3].equals(scores(tmp_path / "in.csv"))
    assert list(table.iloc[400, 3:] > 4) == [False, True, True, False]


def test_no_share_is_above_its_rows_rarity_even_in_warm_up(tmp_path):
    plant().to_csv(tmp_path / "in.csv")
    table = scores(tmp_path / "in.csv", "--shares")
    assert list(table.row[table.iloc[:, 3:].max(axis=1) > table.rarity + 0.001]) == []


def test_a_lone_spike_has_a_share_on_the_row_that_it_raises_an_alarm(tmp_path):
    values = np.random.default_rng(1).normal(size=(101, 4))
    values[100, 2] = 8
    np.save(tmp_path / "in.npy", values)
    last = scores(tmp_path / "in.npy", *STANDARD, "--shares").iloc[-1]
    assert last["rarity"] > 4 and last["2"] > 4


@pytest.mark.parametrize("words, cause", [
    (["--scores", "-", "--json"], "give --scores a file"),
    (["--scores", "./in.csv"], "would replace the file that is scanned"),
    (["--scores", "out", "--report", "./out"], "the same file"),
    (["--scores", "absent/out.csv"], "cannot write absent/out.csv"),
    (["--scores", "/dev/full"], "No space left"),
    (["--shares"], "needs --scores"),
    (["--sort", "size"], "rarity"),
])
def test_scan_refuses(tmp_path, words, cause):
    plant().to_csv(tmp_path / "in.csv")
    assert cause in run("lockstep", "scan", "in.csv", *words, ok=False, cwd=tmp_path).stderr
    assert len(pd.read_csv(tmp_path / "in.csv")) == 600


def test_alarms_sort_by_rarity_everywhere(server, tmp_path):
    values = np.zeros((1000, 4))
    values[[100, 300, 500, 700], range(4)] = [8, 30, 7, 12]
    values += 0.9 * np.random.default_rng(1).normal(size=values.shape) * (values == 0)
    np.save(tmp_path / "in.npy", values)
    server.client.send("s", values, baseline="standard")
    rarest_first = [2, 4, 1, 3]

    assert [alarm.id for alarm in server.client.alarms("s")] == [1, 2, 3, 4]
    assert list(server.client.alarms_frame("s", sort="rarity").index) == rarest_first
    assert [int(alarm["id"]) for alarm in scan(
        tmp_path / "in.npy", *STANDARD, "--sort", "rarity")] == rarest_first
    table = pd.read_csv(io.StringIO(cli(server, "alarms", "s", "--sort", "rarity", "--csv")))
    assert list(table.id) == rarest_first and list(table)[-2:] == ["note", "rarity"]
    assert list(table.rarity) == pytest.approx(
        [alarm.rarity for alarm in server.client.alarms("s", "rarity")], abs=1e-3)

    def list_alarms(**request):
        status, body = http(server.url + "/v1/ListAlarms", json.dumps({"stream": "s", **request}),
                            headers={"Content-Type": "application/json"})
        return status, json.loads(body)

    token, listed = "", []
    for _ in rarest_first:
        _, page = list_alarms(sort="SORT_RARITY", page_size=1, page_token=token)
        assert list_alarms(page_token=token)[0] == (400 if token else 200)
        token = page["next_page_token"]
        listed += [int(alarm["id"]) for alarm in page["alarms"]]
    assert (listed, token) == (rarest_first, "")


def test_a_stream_and_its_alarm_show_their_rarity(server):
    values = np.random.default_rng(1).normal(size=(101, 4))
    values[100, 2] = 6
    server.client.send("s", values, baseline="standard", false_alarm_every=100_000)
    [alarm] = server.client.alarms("s")
    assert server.client.status("s").rarity == pytest.approx(alarm.rarity)
    assert metric(server, 'lockstep_stream_rarity{stream="s"}') == pytest.approx(alarm.rarity)
    assert metric(server, 'lockstep_stream_alarm_level{stream="s"}') == pytest.approx(5)
    for words in ("alarms", "s"), ("explain", "s", 1), ("status", "s"):
        rarity, count, million = re.search(
            r"rarity +([\d.]+) \(once in ([\d,.]+)( million)? rows\)", cli(server, *words)).groups()
        assert rarity == f"{alarm.rarity:.1f}"
        rows = float(count.replace(",", "")) * (1e6 if million else 1)
        assert rows == pytest.approx(10 ** alarm.rarity, rel=0.05)
    assert cli(server, "status").split()[-1] == f"{alarm.rarity:.1f}"
    *_, share, name = cli(server, "decisions", "s").splitlines()[2].split()
    assert name == "2" and float(share) > 4


def spreading():
    """Channel 0 shifts at row 50, and the other seven follow at row 150."""
    values = np.random.default_rng(1).normal(size=(600, 8))
    values[50:250, 0] += 4
    values[150:250, 1:] += 4
    return values


def test_explain_says_what_moved_first_and_what_was_known_at_the_opening(tmp_path):
    np.save(tmp_path / "in.npy", spreading())
    text = run("lockstep", "scan", tmp_path / "in.npy", *STANDARD, "--explain").stdout
    assert re.search(r"What moved first\n  From about row (49|5\d): 0\.\n  From about row 1", text)
    assert re.search(r"when it opened\n  1 channel shifted, at rarity .*\n  Clearest then: 0", text)


def test_a_small_change_in_a_large_value_shows(tmp_path):
    (plant() / 100 + 1e6).to_csv(tmp_path / "in.csv")
    for words in [], ["--explain"]:
        text = run("lockstep", "scan", tmp_path / "in.csv", *words).stdout
        observed, expected = re.search(r"([\d.]+)(?:, expected| against) ([\d.]+)", text).groups()
        assert float(observed) - float(expected) == pytest.approx(0.08, abs=0.015)


def send(server, rows):
    server.client.send("s", spreading()[rows], baseline="standard")


def steps(hook):
    eventually(lambda: hook.taken[-1]["event"]["paging"] == "PAGING_RESOLVE")
    # A crash may repeat a notification, under the same id.
    distinct = {one["id"]: one for one in hook.taken}.values()
    assert len({one["incident"] for one in hook.taken}) == 1
    return [one["event"]["kind"].removeprefix("KIND_") for one in distinct]


def test_an_escalation_pages_again_though_acknowledged(programs, hook):
    alertmanager = programs.alertmanager()
    server = programs.lockstepd(config=f"""
        notify: [{{webhook: "{hook.url}"}}, {{alertmanager: "{alertmanager.url}"}}]""")
    send(server, slice(140))
    server.client.acknowledge("s", 1)
    send(server, slice(140, 200))

    def escalated():
        [alert] = [one for one in json.loads(http(alertmanager.url + "/api/v2/alerts")[1])
                   if one["labels"].get("alarm_escalation") == "1"]
        return "8 channels" in alert["annotations"]["summary"] and alert

    alert = eventually(escalated)
    assert "rarity" in alert["annotations"] and "rarity" not in alert["labels"]
    send(server, slice(200, None))
    assert steps(hook) == ["OPENED", "ESCALATED", "CLOSED"]
    assert re.match(r"s: escalated: .*; rarity \d", hook.taken[1]["summary"])
    watch = programs.start("lockstep", "watch", "s", "--pages", "--after-revision", 0, "--server",
                           server.address)
    eventually(lambda: "[resolved]" in watch.log())
    assert re.search(r"Alarm 1 escalated: .* \[PAGE\]\n(  .*\n)*  rarity ", watch.log())


@pytest.mark.parametrize("silent_from, meanwhile, expected", [
    (140, signal.SIGKILL, ["OPENED", "ESCALATED", "CLOSED"]),
    (140, signal.SIGTERM, ["OPENED", "ESCALATED", "CLOSED"]),
    (140, "acknowledge", ["OPENED", "CLOSED"]),
    (140, "recover", ["OPENED", "CLOSED"]),
    (40, signal.SIGTERM, ["RELEASED", "CLOSED"]),
])
def test_a_silence_holds_an_escalation_back(programs, hook, silent_from, meanwhile, expected):
    server = programs.lockstepd(config=f"notify: [{{webhook: '{hook.url}'}}]")
    send(server, slice(silent_from))
    server.client.silence("s", "1h")
    send(server, slice(silent_from, 200))
    with server.client.watch("s", after_revision=0) as events:
        assert next(one for one in events if one.kind == "escalated").paging == "silenced"
    if meanwhile == "acknowledge":
        server.client.acknowledge("s", 1)
    elif meanwhile == "recover":
        send(server, slice(250, None))
    else:
        server.restart(meanwhile)
        server.client.status("s")  # it reconnects, which a bare call does not wait for
    server.client.call("DeleteSilence", service_pb2.DeleteSilenceRequest(stream="s", silence_id=1))
    send(server, slice(250, None))
    assert steps(hook) == expected
