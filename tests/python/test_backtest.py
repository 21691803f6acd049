"""`lockstep.scan`, and what `lockstep scan` offers a backtest."""

import csv
import io
from datetime import timedelta

import numpy as np
import openpyxl
import pandas as pd
import pytest
from support import plant, run, scan

import lockstep


@pytest.fixture
def clean(tmp_path):
    plant().to_csv(tmp_path / "clean.csv")
    alarms = scan(tmp_path / "clean.csv")
    assert [alarm["opened_row"] for alarm in alarms] == ["400"]
    return alarms


@pytest.mark.parametrize("zone, setting", [
    (None, None), (None, "Asia/Tokyo"), ("America/New_York", None)])
def test_a_frame_gives_what_a_stream_does_on_its_own_index(server, zone, setting):
    frame = plant().tz_localize(zone)
    frame.index += pd.Timedelta(1, "ns")
    found = lockstep.scan(frame[::-1], timezone=setting, relearn_after=timedelta(hours=5),
                          groups={"b": "pump", "c": "pump"})
    server.client.send("s", frame, timezone=setting, relearn_after="5h",
                       groups={"b": "pump", "c": "pump"})
    pd.testing.assert_frame_equal(found.alarms, server.client.alarms_frame("s", like=frame))
    [alarm] = found.alarms.itertuples()
    assert alarm.opened_time == frame.index[400] and alarm.groups == ("pump",)
    assert found.scores.index.equals(frame.index[::-1])
    assert found.scores[alarm.opened_time] > 4 > found.scores[frame.index[399]]


def test_an_array_is_scanned_and_plots_itself(monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "agg")
    found = lockstep.scan(plant().to_numpy(np.float32))
    assert set(found.alarms.channels[1]) == {"1", "2"} and len(found.scores) == 600
    axes = found.plot()
    assert np.array_equal(axes.lines[0].get_ydata(), found.scores) and len(axes.patches) == 1
    assert lockstep.scan(plant(event=slice(0))).alarms.empty


def test_a_scan_names_the_cause_of_a_refusal(monkeypatch):
    with pytest.raises(TypeError, match="no option tranform"):
        lockstep.scan(plant(), tranform="diff")
    with pytest.raises(lockstep.LockstepError, match="Mars"):
        lockstep.scan(plant().reset_index(drop=True), timezone="Mars")
    with pytest.warns(UserWarning, match="judged only 10 rows"):
        lockstep.scan(plant()[:260])
    monkeypatch.setenv("LOCKSTEP_PROGRAM", "/absent")
    with pytest.raises(lockstep.LockstepError, match="needs the lockstep program"):
        lockstep.scan(plant())


def test_compares_settings_as_separate_scans_would(tmp_path):
    frame = plant(20_000)
    frame.iloc[9000:9100, 4] += 1.2
    frame.to_csv(tmp_path / "p.csv")
    at = frame.index
    (tmp_path / "events.csv").write_text(
        f"Incidents\nwhat;START;End\njump;{at[398]};{at[450]}\n\ndrift;9000;9099\nnone;5000;5001\n")
    printed = run("lockstep", "scan", tmp_path / "p.csv", "--events", tmp_path / "events.csv",
                  "--csv").stdout
    lines = list(csv.DictReader(io.StringIO(printed)))
    assert int(lines[1]["alarms"]) > int(lines[-1]["alarms"]) and len(lines) == 6
    for line in lines[1:]:
        alarms = scan(tmp_path / "p.csv", "--false-alarm-every", line["false-alarm-every"])
        opened = np.array([int(alarm["opened_row"]) for alarm in alarms])
        delays = [opened[(opened >= first) & (opened <= last)] - first
                  for first, last in [(398, 450), (9000, 9099)]]
        assert line["alarms"] == str(len(alarms)) and line["caught"] == "2 of 3"
        assert int(line["rows until caught"]) == max(one[0] for one in delays)
        assert int(line["other alarms"]) == len(alarms) - sum(map(len, delays))
    compared = lockstep.scan(frame).compare(pd.DataFrame({"start": [at[398]]}))
    assert list(compared.alarms) == [int(line["alarms"]) for line in lines]
    assert set(compared["rows until caught"]) == {2}


def test_files_that_continue_each_other_are_one(tmp_path, clean):
    frame = plant()
    frame[:300].to_csv(tmp_path / "jan.csv")
    frame[290:420][list("fedcba")].to_csv(tmp_path / "feb.csv", sep=";", decimal=",")
    frame[420:].to_csv(tmp_path / "mar.csv.gz")
    files = [tmp_path / name for name in ("feb.csv", "jan.csv", "mar.csv.gz")]
    assert scan(*files) == clean
    assert "skipped 10 rows" in run("lockstep", "scan", *files).stderr
    frame.to_csv(tmp_path / "bare.csv", index=False)
    refusal = run("lockstep", "scan", files[0], tmp_path / "bare.csv", ok=False).stderr
    assert "bare.csv has times" in refusal


@pytest.mark.parametrize("rows, timed", [(600, True), (600, False), (20, True), (20, False)])
def test_a_last_line_of_totals_is_passed_over(tmp_path, rows, timed):
    text = plant(rows).to_csv(index=timed)
    (tmp_path / "clean.csv").write_text(text)
    (tmp_path / "p.csv").write_text(text + "Grand Total:" + ",12000" * (5 + timed) + "\n\n")
    done = run("lockstep", "scan", tmp_path / "p.csv")
    assert done.stdout == run("lockstep", "scan", tmp_path / "clean.csv").stdout
    assert "passed over 1 line of totals" in done.stderr


def test_a_row_that_is_only_named_like_totals_is_data(tmp_path):
    (tmp_path / "p.csv").write_text("name,z\nABC,1\nMAX,2\nSUM,3\nXYZ,4\nTotal,10\n")
    assert "in 4 rows" in run("lockstep", "scan", tmp_path / "p.csv").stdout


def test_a_workbook_gives_what_its_csv_does(server, tmp_path, clean):
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.title = "Data"
    for row in [["Plant 7, March"], [], ["time", *"abcdef"], *plant().itertuples(name=None),
                ["Total", *(f"=SUM({column}4:{column}603)" for column in "BCDEFG")]]:
        sheet.append(row)
    for cell in sheet["B"]:
        cell.number_format = '0.0 "kWh"'
    book.create_sheet("Empty")
    path = tmp_path / "plant.xlsx"
    book.save(path)
    assert scan(path) == clean
    server.cli("send", path, "--stream", "s")
    assert server.client.status("s").rows == 600

    book.create_sheet("Notes").append(["checked"])
    book.save(path)
    assert "--sheet" in run("lockstep", "scan", path, ok=False).stderr
    assert scan(path, "--sheet", "data") == clean
    path.write_bytes(path.read_bytes()[:5000])
    assert "workbook" in run("lockstep", "scan", path, ok=False).stderr
