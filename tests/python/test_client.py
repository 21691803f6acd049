import signal
import threading
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
from support import eventually, plant, scan

import lockstep


def essence(alarms):
    return [(alarm.opened_row, alarm.names) for alarm in alarms]


def scanned(*words):
    return [(int(alarm["opened_row"]), [channel["name"] for channel in alarm["channels"]])
            for alarm in scan(*words)]


def test_a_frame_gives_the_alarms_of_scan(server, tmp_path):
    frame = plant()
    frame.iloc[::7, 4] = np.nan
    frame.to_csv(tmp_path / "plant.csv")
    settings = {"false_alarm_every": "30d", "timezone": "Asia/Tokyo", "warmup": 2e2}
    assert server.client.send("s", frame[:420], **settings).rows == 420
    again = server.client.send("s", frame.iloc[::-1, ::-1].astype("Float64"), **settings)
    assert (again.rows, again.skipped_rows) == (180, 420)

    alarms = server.client.alarms("s")
    assert essence(alarms) == scanned(
        tmp_path / "plant.csv", "--false-alarm-every", "30d", "--warmup", 200) != []
    table = server.client.alarms_frame("s")
    assert table.loc[1, "onset_time"] == frame.index[400].tz_localize("Asia/Tokyo")
    assert (table.loc[1, "pattern"], sorted(table.loc[1, "channels"])) == ("shift", ["b", "c"])
    sent = frame["b"][272:alarms[0].closed_row + 1]
    assert server.client.evidence("s", 1)["b"].tolist() == sent.tolist()


@pytest.mark.parametrize("form", [np.float32, np.float64, np.int16, ">f8", np.asfortranarray])
def test_an_array_of_many_batches_gives_the_alarms_of_scan(server, tmp_path, form):
    values = 100 * plant(3000, [str(i) for i in range(200)], slice(2500, 2550)).to_numpy()
    values = form(values) if form is np.asfortranarray else values.astype(form)
    np.save(tmp_path / "values.npy", values)
    assert server.client.send("s", values).raw.batches > 2
    assert essence(server.client.alarms("s")) == scanned(tmp_path / "values.npy") != []


@pytest.mark.parametrize("data, options, cause", [
    (plant().reset_index(), {}, r"\['time'\] do not hold numbers"),
    (plant().set_axis(plant().index.astype(str)), {}, "to_datetime"),
    (pd.concat([plant(), plant()[-1:]]), {}, "two rows have the time 2024-03-04"),
    (plant().set_axis(range(2 * 10**9, 2 * 10**9 + 600)), {}, "to_datetime"),
    (plant(), {"interval": "5m"}, "resample"),
    (plant(names="aab"), {}, "distinct names"),
    (np.zeros((2, 2, 2)), {}, "rows by channels"),
    (plant(), {"transform": "log"}, "transform: expected one of .*log-return"),
    (plant(), {"false_alarm_every": "3q"}, "false_alarm_every: expected a duration"),
    (plant(), {"false_alarms": 3}, "no option false_alarms"),
])
def test_bad_input_names_its_cause_and_creates_nothing(server, data, options, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        server.client.send("s", data, **options)
    assert server.client.streams() == []


def test_errors_from_the_server_have_codes(server):
    with pytest.raises(lockstep.LockstepError) as error:
        server.client.alarms("absent")
    assert error.value.code == "NOT_FOUND"
    server.client.send("s", plant()[:0])
    assert server.client.alarms_frame("s").empty
    with pytest.raises(lockstep.LockstepError, match="its transform differs"):
        server.client.send("s", plant(), transform="diff")
    with pytest.raises(lockstep.LockstepError, match="no channel 'x'"):
        server.client.send("s", plant(names="abx"))
    server.stop()
    with pytest.raises(lockstep.LockstepError, match="is unavailable"):
        lockstep.Client(server.address).streams()


@pytest.mark.parametrize("log", ["on", "off"])
def test_send_and_watch_outlast_a_crash(programs, tmp_path, log):
    server = programs.lockstepd("--secure")
    values = np.tile(plant(1000).to_numpy(), (600, 1))
    values += np.random.default_rng(2).normal(size=values.shape)
    np.save(tmp_path / "values.npy", values)
    server.client.send("s", values[:0], log=log)
    watch = server.client.watch()
    sender = threading.Thread(target=lambda: server.client.send("s", values, history=False))
    sender.start()
    events = [next(watch)]
    server.restart()
    sender.join()

    alarms = server.client.alarms("s")
    assert server.client.status("s").rows == len(values)
    assert essence(alarms) == scanned(tmp_path / "values.npy")
    server.client.silence("s", timedelta(minutes=1))
    while events[-1].kind != "silence-started":
        events.append(next(watch))
    pages = [(event.alarm.id, event.kind, event.raw.row) for event in events
             if event.paging == "page"]
    assert [page[0] for page in pages if page[1] != "escalated"] == [alarm.id for alarm in alarms]
    assert len(set(pages)) == len(pages)
    threading.Timer(0.1, watch.close).start()
    assert list(watch) == []
    assert server.stop(signal.SIGTERM) == 0


def test_acts_on_alarms(server):
    server.client.send("s", plant()[:420].reset_index(drop=True), groups={"b": "g", "c": "g"})
    with server.client.watch("s", after_revision=0) as watch:
        assert next(watch).kind == "opened"
    alarm = server.client.acknowledge("s", 1, "seen")
    assert (alarm.acknowledged, alarm.is_open, alarm.groups) == (True, True, ("g",))
    server.client.delete("s")
    eventually(lambda: server.client.streams() == [])


def test_asks_about_one_vector(server):
    values = np.array([0.1, -0.3, 6, 7, 0.5, -1])
    result = server.client.test(values, "local-sum", k=2)
    assert (result.reject, result.set, result.statistic) == (True, [2, 3], pytest.approx(84.5))
    assert server.client.test(values, "local-sum", sets=[[0, 1], [3, 4]]).set == [3, 4]
    selection = server.client.select(values, tau=0.1, prior="horseshoe")
    assert values[selection.selected].tolist() == [6, 7]
    assert selection.posterior_means == pytest.approx(selection.weights * values)
