"""The streams in tests/fixtures. A release has stored their rows, so add streams and change none.

RandomState draws them, because NumPy promises never to change its numbers.
"""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from google.protobuf.json_format import MessageToDict, ParseDict

from lockstep.v1 import service_pb2 as api

LENGTH = 4000
# An alarm that is open in a fixture has a cause that lasts this many rows longer.
LINGER = 20


@dataclass
class Stream:
    name: str
    channels: list
    values: np.ndarray
    # The rows sent before the snapshot, and in all.
    snapshot: int
    stored: int
    # The channel that a test upsets, and a gross amount for it.
    victim: str
    gross: float
    times: pd.DatetimeIndex | None = None
    settings: dict = field(default_factory=dict)
    feed: dict = field(default_factory=dict)
    maintenance: list = field(default_factory=list)

    @property
    def names(self):
        return [channel["name"] for channel in self.channels]

    def create(self, client):
        config = {"channels": self.channels, "maintenance": self.maintenance,
                  "settings": {"false_alarm_every": {"rows": 1_000_000}, **self.settings}}
        client.call("CreateStream", ParseDict(
            {"stream": self.name, "config": config, "feed": self.feed}, api.CreateStreamRequest()))

    def send(self, client, start, end, values=None):
        values = (self.values if values is None else values)[start:end]
        times = None if self.times is None else self.times[start:end]
        if "interval" not in self.feed:
            client.send(self.name, values, channels=self.names, times=times)
            return
        request = api.PushRequest(stream=self.name)
        for time, row in zip(times, values):
            for name, value in zip(self.names, row):
                tick = request.batch.ticks.add(channel=name, value=value)
                tick.time.FromNanoseconds(time.value + 60 * 10**9)
        client.call("Push", request)


def _named(*names):
    return [{"name": name} for name in names]


def _noise(seed, width):
    return np.random.RandomState(seed).standard_normal((LENGTH, width))


def _times(start, minutes):
    return pd.date_range(start, periods=LENGTH, freq=pd.Timedelta(minutes=minutes), tz="UTC")


def _plant():
    """A day in local time, across a change of the clocks, with a shift that is still open."""
    times = _times("2024-03-10", 30)
    local = times.tz_convert("Europe/Paris")
    day = 2 * np.pi * (local.hour + local.minute / 60).to_numpy()[:, None] / 24
    values = 20 + _noise(1, 8)
    values[:, :4] += 8 * np.sin(day + np.arange(4)) + 3 * np.sin(2 * day)
    values[700:720, 1] += 12
    values[1360:1412 + LINGER, 4] += 12
    # Only maintenance keeps these quiet. The second is still to come in the fixture.
    values[500:520, 2:4] += 100
    values[1500:1520, 2:4] += 100
    values[:, 5] = np.cumsum(50 * values[:, 5])
    values[900:, 5] -= values[899, 5]
    values[:, 6] = 5
    values[:1390, 7] = np.nan
    channels = [
        {"name": "inlet", "group": "line-1/pump"},
        {"name": "outlet", "group": "line-1/pump", "min_shift": 0.5},
        {"name": "oven", "group": "line-2"},
        {"name": "fan", "group": "line-2"},
        {"name": "bearing", "group": "line-1", "direction": "DIRECTION_UP"},
        {"name": "energy", "transform": "TRANSFORM_COUNTER"},
        *_named("setpoint", "new-probe")]
    maintenance = [{"start_time": times[row].isoformat(), "end_time": times[row + 20].isoformat(),
                    "groups": ["line-2"]} for row in (500, 1500)]
    return Stream("plant", channels, values.round(3), 1400, 1412, "inlet", 30, times,
                  {"timezone": "Europe/Paris"}, maintenance=maintenance)


def _market():
    """Prices with two factors, in which one sector still moves together."""
    noise = _noise(2, 27)
    returns = noise[:, :24] + noise[:, 24:25] + noise[:, 25:26] * np.resize([0.8, -0.8], 24)
    returns[500:503, 20] += 15
    together = slice(840, 920 + LINGER)
    returns[together, :6] += 1.5 * noise[together, 26:] - 0.5 * noise[together, :6]
    channels = [{"name": f"{sector}{i}", "group": sector, "sets": ["large"] if i < 2 else []}
                for sector in ("bank", "oil", "tech", "food") for i in range(6)]
    prices = 100 * np.exp(np.cumsum(returns / 500, axis=0))
    return Stream("market", channels, prices.round(4), 900, 920, "tech3", 20,
                  _times("2024-01-01", 1),
                  {"transform": "TRANSFORM_LOG_RETURN", "relearn_after": {"rows": 500}})


def _cyclic(name, seed, period, **settings):
    values = _noise(seed, 3)
    values += 8 * np.sin(2 * np.pi * np.arange(LENGTH)[:, None] / period + np.arange(3))
    values[900:915, 2] -= 12
    values[1250:1260] += 100
    return Stream(name, _named("x", "y", "z"), values.round(3), 1150, 1167, "x", 30,
                  settings=settings, maintenance=[{"start_row": 1250, "end_row": 1260}])


def _panel():
    """The rows after its snapshot fill a segment file, and hold a whole alarm."""
    values = _noise(5, 36)
    values[20:30, [7, 8, 13, 14]] += 5
    values[110:120, 30] -= 8
    channels = _named(*(f"cell-{i // 6}-{i % 6}" for i in range(36)))
    return Stream("panel", channels, values.round(2), 100, 220, "cell-3-4", 30,
                  settings={"baseline": "BASELINE_STANDARD", "grid": "6x6"})


def _meters():
    """Its last two intervals wait as ticks: one in the snapshot, and one in the log."""
    values = 50 + _noise(6, 3)
    values[320:330, 0] += 12
    return Stream("meters", _named("gas", "water", "power"), values.round(3), 420, 421, "water", 30,
                  _times("2024-01-01", 60), feed={"interval": "3600s", "straggler_wait": "3600s"})


STREAMS = {stream.name: stream for stream in (
    _plant(), _market(), _cyclic("found-cycle", 3, 37),
    _cyclic("stated-cycle", 4, 50, cycle={"rows": 50}), _panel(), _meters())}


def plain(message):
    return MessageToDict(message, preserving_proto_field_name=True)


def report(client, name):
    """What a user sees of a stream, less the clock and what is particular to one engine."""
    status = client.status(name).raw
    alarms = []
    for alarm in client.alarms(name):
        rows = client.call("GetAlarmRows", api.GetAlarmRequest(stream=name, alarm_id=alarm.id))
        # Up to 0.3.0 they stopped here, and those of an alarm that is replayed now go on.
        count = min(len(rows.channels[0].values), 193)
        alarms.append(plain(alarm.raw) | {"channels": alarm.names, "rows": {
            "first": rows.first_row, "count": count,
            "channels": [channel.name for channel in rows.channels]}})
        alarms[-1].pop("evidence", None)
    silences = client.call("ListSilences", api.ListSilencesRequest(stream=name)).silences
    return {
        "stream": plain(client.call("GetStream", api.GetStreamRequest(stream=name))),
        "rows": status.rows,
        "last_time": plain(status).get("last_time"),
        "open_alarm_ids": list(status.open_alarm_ids),
        "factors": status.factors,
        "cycles": [plain(cycle) for cycle in status.cycles],
        "waiting": [channel.name for channel in status.waiting],
        "alarms": alarms,
        "silences": [plain(silence) for silence in silences],
    }
