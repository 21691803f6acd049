"""Limits, inputs, peers, holidays and verdicts, through the real programs."""

import json

import numpy as np
import pandas as pd
import pytest
from support import run, scan

from lockstep import LockstepError


def bumps():
    """Channel b has the same bump at rows 600 and 1,000, and a far larger one at 1,400."""
    frame = pd.DataFrame(np.random.default_rng(1).normal(size=(1600, 3)), columns=list("abc"),
                         index=pd.date_range("2024-03-04", periods=1600, freq="1min"))
    for start, size in (600, 12), (1000, 12), (1400, 40):
        frame.iloc[start:start + 20, 1] += size
    return frame.round(4)


def cli(server, *words):
    return run("lockstep", *words, "--server", server.address).stdout


def test_a_verdict_is_stored_listed_withdrawn_and_backtested(programs, tmp_path):
    server = programs.lockstepd()
    server.client.send("s", bumps()[:800], false_alarm_every=10**6)
    assert cli(server, "verdict", "s", "1", "real") == "Alarm 1 was real: b; from row 800.\n"
    server.client.verdict("s", 1, "normal")
    server.restart()
    assert server.client.verdicts("s") == {1: "normal"}
    server.client.send("s", bumps()[800:])
    live = [alarm.opened_row for alarm in server.client.alarms("s")]
    assert live == [600, 1400]

    (tmp_path / "v.jsonl").write_text(cli(server, "verdicts", "s", "--json"))
    bumps().to_csv(tmp_path / "rows.csv", index_label="time")
    words = tmp_path / "rows.csv", "--false-alarm-every", "1e6"
    assert len(scan(*words)) == 3
    judged = scan(*words, "--verdicts", tmp_path / "v.jsonl")
    assert [int(alarm["opened_row"]) for alarm in judged] == live

    assert "withdrawn at row 1600" in cli(server, "verdict", "s", "1", "withdraw")
    assert server.client.verdicts("s") == {}
    with pytest.raises(LockstepError, match="alarm 1 has no verdict"):
        server.client.verdict("s", 1, None)


def test_a_bad_file_of_verdicts_is_refused_by_its_line(tmp_path):
    (tmp_path / "v.jsonl").write_text("\nnormal\n")
    (tmp_path / "rows.csv").write_text("a,b\n1,2\n3,4\n")
    done = run("lockstep", "scan", tmp_path / "rows.csv", "--verdicts", tmp_path / "v.jsonl",
               ok=False)
    assert "v.jsonl: line 2" in done.stderr


def test_rules_come_from_the_config_file_python_and_the_groups_file(programs, tmp_path):
    server = programs.lockstepd(config="""
        streams:
          - name: s
            holidays: 2024-12-25
            channels: [{name: a, input: true, peers: x}, {name: b, highest: 30}, c]""")
    server.client.set_channel("s", "b", lowest=-20.5)
    server.client.set_channel("s", "a", peers=None)
    (tmp_path / "rules.csv").write_text("Channel;Lowest;Peers;Input\nc;-7,5;pumps;no\n")
    updated = json.loads(cli(server, "update", "s", "--groups", tmp_path / "rules.csv", "--json"))
    a, b, c = updated["config"]["channels"]
    assert (a["input"], a["peers"]) == (True, "")
    assert (b["lowest"], b["highest"]) == (-20.5, 30)
    assert (c["lowest"], c["peers"]) == (-7.5, "pumps")
    assert updated["config"]["settings"]["holidays"] == "2024-12-25"

    server.client.send("s", bumps())
    last = server.client.alarms("s")[-1]
    assert (last.pattern, last.names, last.opened_row) == ("limit", ["b"], 1400)
    assert "past its limit of 30" in cli(server, "explain", "s", str(last.id))
    with pytest.raises(LockstepError, match="lowest no more than highest"):
        server.client.set_channel("s", "b", lowest=31)
