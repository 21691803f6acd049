"""Every page arrives: the largest, the oldest, the shortest and the repeated."""

import json

import numpy as np
from support import eventually, http

LOUD, QUIET = np.full((1, 4), 50.0), np.random.default_rng(1).normal(size=(200, 4))


def hooked(programs, hook, more=""):
    return programs.lockstepd(config=f"notify: [{{webhook: '{hook.url}', {more}}}]")


def test_the_widest_events_page_and_keep_every_channel(programs, hook):
    server = hooked(programs, hook)
    names = [f"{i:0250}" for i in range(20_000)]
    rng = np.random.default_rng(1)
    server.client.send("s", rng.normal(size=(1, len(names))), channels=names, baseline="standard",
                       false_alarm_every=10**9)
    watch = server.client.watch("s")
    for _ in range(3):
        rows = rng.normal(size=(60, len(names))).astype(np.float32)
        rows[:10] += 8
        server.client.send("s", rows, channels=names)
    events = []
    while sum(event.paging == "resolve" for event in events) < 3:
        events.append(next(watch))
    assert max(event.raw.ByteSize() for event in events) < 50_000
    assert events[-1].alarm.channel_count == len(names)
    eventually(lambda: hook.seen() == [("s", "PAGING_PAGE"), ("s", "PAGING_RESOLVE")] * 3)
    assert "20,000 channels" in hook.taken[-1]["summary"]
    server.restart()
    assert [len(alarm.channels) for alarm in server.client.alarms("s")] == [len(names)] * 3


def test_a_page_outlasts_any_number_of_later_events_and_a_restart(programs, hook):
    server = hooked(programs, hook)
    hook.status = 503
    server.client.send("s", np.vstack([LOUD, QUIET]), baseline="standard")
    server.client.silence("s", "1h")
    server.client.send("s", np.tile(np.vstack([LOUD, QUIET[:40]]), (5100, 1)))
    assert server.client.status("s").raw.revision > 10_100
    server.client.acknowledge("s", 2)
    server.restart(15)
    hook.status = 200
    eventually(lambda: len(hook.taken) >= 2, 10)
    assert hook.seen() == [("s", "PAGING_PAGE"), ("s", "PAGING_RESOLVE")]


def test_a_rotated_token_is_used_at_once(programs, hook, tmp_path):
    (tmp_path / "token").write_text("old")
    server = hooked(programs, hook, f"token_file: {tmp_path}/token")
    (tmp_path / "token").write_text("new")
    server.client.send("s", LOUD, baseline="standard")
    eventually(hook.seen)
    assert hook.authorization == "Bearer new"


def test_a_page_that_is_too_large_for_its_target_comes_in_brief(programs, hook):
    hook.most_bytes = 3000
    hooked(programs, hook).client.send("s", np.full((1, 80), 50.0), baseline="standard")
    [page] = eventually(lambda: hook.taken, 10)
    assert "80 channels" in page["summary"]


def test_alertmanager_pages_for_an_escalation_and_for_a_short_alarm_beside_it(programs, hook):
    alertmanager = programs.alertmanager(hook.url, group_interval="2s")
    server = programs.lockstepd(
        config=f"notify: [{{alertmanager: '{alertmanager.url}', keep_firing_for: 3s}}]")

    def fired(**labels):
        return any(alert["status"] == "firing" and labels.items() <= alert["labels"].items()
                   for message in hook.taken for alert in message["alerts"])

    rows = np.random.default_rng(2).normal(size=(400, 32))
    rows[:100, 0] += 2
    rows[60:100, :16] += 2
    server.client.send("long", rows[:20], baseline="standard")
    eventually(lambda: fired(stream="long"))
    server.client.send("short", np.vstack([LOUD, QUIET]), baseline="standard")
    eventually(lambda: fired(stream="short"), 10)
    server.restart()
    server.client.send("long", rows[20:100])
    eventually(lambda: fired(stream="long", alarm="1", alarm_escalation="1"), 10)
    server.client.send("long", rows[100:])
    eventually(lambda: json.loads(http(alertmanager.url + "/api/v2/alerts")[1]) == [], 15)
