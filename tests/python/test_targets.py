"""Slack, PagerDuty and Alertmanager's labels. The mocks refuse what their formats forbid."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from support import eventually, run

KEY = "0123456789abcdef" * 2
QUIET = np.random.default_rng(1).normal(size=(300, 8))
TEMPLATE = Path(__file__).resolve().parents[2] / "deploy/alertmanager.tmpl"


def slack_fault(body):
    texts = [block["text"] for block in body.get("blocks", [])]
    if not (body.get("text") or body.get("attachments")):
        return "no_text"
    if any(one["type"] not in ("plain_text", "mrkdwn") or not 0 < len(one["text"]) <= 3000
           for one in texts):
        return "invalid_blocks"


def pagerduty_fault(body):
    if body["routing_key"] != KEY:
        return "Invalid routing key"
    if not 0 < len(body["dedup_key"]) <= 255 or body["event_action"] not in ("trigger", "resolve"):
        return "Event object is invalid"
    payload = body.get("payload", {})
    if body["event_action"] == "trigger" and not (
            0 < len(payload["summary"]) <= 1024 and payload["source"]
            and payload["severity"] in ("critical", "error", "warning", "info")):
        return "Event object is invalid"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])).decode())
        fault = (slack_fault if self.path == "/slack" else pagerduty_fault)(body)
        (self.server.refused if fault else self.server.taken).append(body)
        self.send_response(400 if fault else 200 if self.path == "/slack" else 202)
        self.end_headers()
        self.wfile.write((fault or "ok").encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def mock():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.taken, server.refused = f"http://127.0.0.1:{server.server_port}", [], []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def escalate_and_end(client, names=None, **options):
    """Two channels shift, and then shift far more."""
    rows = QUIET.copy()
    rows[20:80, :2] += [2, -2]
    rows[60:80, :2] += [40, -40]
    client.send("s", rows, channels=names, baseline="standard", history=False, **options)
    [alarm] = client.alarms("s")
    assert not alarm.is_open and alarm.raw.opening.rarity < 8
    return alarm


def test_slack_is_told_what_moved_and_names_stay_text(programs, mock):
    server = programs.lockstepd(config=f"notify: [{{slack: '{mock.url}/slack'}}]")
    escalate_and_end(server.client, ["<!channel>" + "&" * 246, "é<" * 85, *"cdefgh"])
    eventually(lambda: mock.taken[-1]["text"].startswith("Resolved: "))
    first, second, *_ = mock.taken
    assert "escalated" in second["text"] and not mock.refused
    _, story, link = (block["text"]["text"] for block in first["blocks"])
    assert re.search(r"^Since row \d+:\n", story) and re.search(r"\nRarity \d", story)
    assert re.search(r"&amp; is up from 0 to [12]\.", story) and "&lt; is down from 0 to -" in story
    assert link == f"<{server.url}/#stream=s&amp;alarm=1|Open in Lockstep>"
    assert "<!" not in json.dumps(mock.taken)


def test_pagerduty_pages_again_and_resolves_each_once_its_key_is_right(programs, mock, tmp_path):
    (key := tmp_path / "key").write_text("mistyped")
    server = programs.lockstepd(
        config=f"notify: [{{pagerduty: '{mock.url}/v2/enqueue', token_file: '{key}'}}]")
    names = ["é" * 127 + letter for letter in "abcdefgh"]
    escalate_and_end(server.client, names)
    eventually(lambda: mock.refused)
    key.write_text(KEY + "\n")

    def keys(action):
        return [one["dedup_key"] for one in mock.taken if one["event_action"] == action]

    eventually(lambda: keys("resolve") == keys("trigger") != [])
    assert len(set(keys("trigger"))) == len(keys("trigger")) >= 2
    assert [one["payload"]["severity"] for one in mock.taken[:2]] == ["error", "critical"]
    assert " is up from " in mock.taken[0]["payload"]["custom_details"]["description"]

    server.client.send("wide", np.full((1, 8), 50), channels=names, baseline="standard")
    eventually(lambda: mock.taken[-1].get("payload", {}).get("summary", "").endswith("..."))


def test_alertmanager_gets_labels_to_route_on_and_a_body(programs, mock):
    slack = {"api_url": mock.url + "/slack", "channel": "#ops", "send_resolved": True,
             "title": '{{ template "lockstep.title" . }}',
             "text": '{{ template "lockstep.text" . }}'}
    alertmanager = programs.alertmanager(
        receivers=[{"name": "all"}, {"name": "web", "slack_configs": [slack]}],
        templates=[str(TEMPLATE)],
        routes=[{"receiver": "web", "matchers": [
            'job="web"', 'group="front"', 'severity="warning"', 'host=""']}])
    server = programs.lockstepd(config=f"notify: [{{alertmanager: '{alertmanager.url}'}}]")
    names = [f'load{{host="<{host}",job="web"}}' for host in "abcdefgh"]
    escalate_and_end(server.client, names, groups=dict.fromkeys(names[:2], "front"))
    [message] = eventually(lambda: mock.taken)[0]["attachments"]
    assert re.search(r'\nload{host="&lt;a",job="web"} \w+ up .*from 0', message["text"])
    assert server.url in message["text"] and message["title"].startswith("s: ")


def test_a_target_hears_only_alarms_that_become_rare_enough(programs, hook):
    server = programs.lockstepd(config=f"notify: [{{webhook: '{hook.url}', least_rarity: 20.5}}]")
    faint = QUIET.copy()
    faint[20:30, :2] += 2
    server.client.send("faint", faint, baseline="standard", history=False)
    assert [alarm.rarity < 20.5 for alarm in server.client.alarms("faint")] == [True]
    escalate_and_end(server.client)
    eventually(lambda: hook.seen()[-1] == ("s", "PAGING_RESOLVE"))
    assert set(hook.seen()[:-1]) == {("s", "PAGING_PAGE")}
    assert min(one["event"]["alarm"]["rarity"] for one in hook.taken) >= 20.5


def test_an_alarm_that_shows_its_rarity_only_as_it_ends_still_pages(programs, hook, server):
    rows = QUIET.copy()
    rows[20:30, :2] += 2
    server.client.send("s", rows, baseline="standard")
    [alarm] = server.client.alarms("s")
    assert alarm.rarity > alarm.raw.opening.rarity + 0.1
    picky = programs.lockstepd(
        config=f"notify: [{{webhook: '{hook.url}', least_rarity: {alarm.rarity - 0.01}}}]")
    picky.client.send("s", rows, baseline="standard", history=False)
    eventually(lambda: hook.seen() == [("s", "PAGING_PAGE"), ("s", "PAGING_RESOLVE")], 20)


def test_sends_a_test_page(mock, tmp_path):
    (key := tmp_path / "key").write_text("mistyped")
    (config := tmp_path / "lockstep.yaml").write_text(
        f"notify: [{{slack: '{mock.url}/slack'}},"
        f" {{pagerduty: '{mock.url}', token_file: '{key}'}}]")
    words = ["lockstepd", "--config", config, "--test-page"]
    run(*words, "slack")
    assert "only a test" in mock.taken[0]["text"]
    assert "integration key" in run(*words, "pagerduty", ok=False).stderr
    assert "no target named" in run(*words, "email", ok=False).stderr
