"""The config file, metrics, logs, notifications and Prometheus, against the real programs."""

import json
import signal
import ssl

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT
from support import eventually, free_port, http, metric, plant, run

LOUD, QUIET = np.full((1, 4), 50.0), np.random.default_rng(1).normal(size=(200, 4))
HOSTILE = 'a"b\\c\n{d}'


def send(server, stream, rows):
    server.client.send(stream, rows, baseline="standard")


def alerts(alertmanager):
    return json.loads(http(alertmanager.url + "/api/v2/alerts")[1])


def test_a_webhook_gets_every_page_through_outages_and_crashes(programs, hook, tmp_path):
    (tmp_path / "token").write_text("abc\n")
    server = programs.lockstepd(config=f"""
        notify:
          - {{webhook: "{hook.url}", stream_prefix: plant/, token_file: {tmp_path}/token}}""")
    hook.status = 503
    for stream in "other", "plant/a":
        send(server, stream, np.vstack([LOUD, QUIET]))
    eventually(lambda: hook.attempts >= 2)
    assert metric(server, 'lockstep_notification_lag_seconds{target="webhook"}') > 0
    server.restart()
    hook.status = 200
    eventually(lambda: len(hook.taken) == 2)
    assert hook.seen() == [("plant/a", "PAGING_PAGE"), ("plant/a", "PAGING_RESOLVE")]
    page, resolution = hook.taken
    assert page["incident"] == resolution["incident"] and page["id"] != resolution["id"]
    assert page["url"] == server.url + "/#stream=plant%2Fa&alarm=1"
    assert hook.authorization == "Bearer abc" and "secret" not in server.log()

    eventually(lambda: metric(
        server, 'lockstep_notifications_delivered_total{target="webhook"}') == 2)
    server.restart(signal.SIGTERM)
    send(server, "plant/b", LOUD)
    eventually(lambda: len(hook.taken) > 2)
    assert hook.seen()[2:] == [("plant/b", "PAGING_PAGE")]


def test_silences_history_and_the_time_before_a_target_page_nobody(programs, hook):
    server = programs.lockstepd(config="")
    send(server, "before", LOUD)
    (programs.folder / "lockstep.yaml").write_text(f"notify: [{{webhook: '{hook.url}'}}]")
    server.restart()
    server.client.send("history", plant())
    send(server, "silenced", QUIET)
    server.client.silence("silenced", "2s")
    send(server, "silenced", LOUD)
    send(server, "loud", LOUD)
    eventually(lambda: len(hook.taken) >= 2)
    assert [(one["stream"], one["event"]["kind"]) for one in hook.taken] == [
        ("loud", "KIND_OPENED"), ("silenced", "KIND_RELEASED")]


def test_a_notification_that_is_refused_as_malformed_holds_up_no_other(programs, hook):
    server = programs.lockstepd(config=f"notify: [{{webhook: '{hook.url}'}}]")
    hook.status = 400
    send(server, "a", LOUD)
    eventually(lambda: metric(server, 'lockstep_notifications_lost_total{target="webhook"}') == 1)
    hook.status = 200
    send(server, "b", LOUD)
    assert eventually(hook.seen) == [("b", "PAGING_PAGE")]


def test_alertmanager_pages_for_a_short_alarm_and_is_reminded_of_an_open_one(programs, hook):
    alertmanager = programs.alertmanager(hook.url)
    server = programs.lockstepd(config=f"""
        notify: [{{alertmanager: "{alertmanager.url}", labels: {{severity: page}}}}]""")
    send(server, HOSTILE, np.vstack([LOUD, QUIET]))
    [alert] = eventually(lambda: hook.taken)[0]["alerts"]
    assert alert["status"] == "firing" and "4 channels" in alert["annotations"]["summary"]
    assert alert["labels"] == {
        "alertname": "LockstepAlarm", "stream": HOSTILE, "alarm": "1", "severity": "page"}
    [alert] = alerts(alertmanager)
    left = pd.Timestamp(alert["endsAt"]) - pd.Timestamp.now("UTC")
    assert pd.Timedelta("5min") < left <= pd.Timedelta("6min"), "it outlasts group_interval"

    server.client.send("stopped", QUIET, stale_after="100ms")
    send(server, "open", LOUD)
    eventually(lambda: len(alerts(alertmanager)) == 3)
    server.stop(signal.SIGTERM)
    alertmanager.stop()
    alertmanager.start()
    server.start()
    eventually(lambda: {(one["labels"]["alertname"], one["labels"]["stream"])
                        for one in alerts(alertmanager)} >= {("LockstepAlarm", "open")})


def test_metrics_pass_promtool_and_have_bounded_labels(programs):
    server = programs.lockstepd("--max-metric-streams", 2, config=f"""
        streams: [{{name: followed, file: /absent}}]
        notify: [{{webhook: "http://127.0.0.1:{free_port()}"}}]""")
    for stream in HOSTILE, "b", "c":
        send(server, stream, LOUD)
    text = http(server.url + "/metrics")[1]
    run("promtool", "check", "metrics", input=text)
    assert text.count("lockstep_stream_rows_total{") == 2
    assert metric(server, 'lockstep_streams{state="alarm"}') == 3

    rules = ROOT / "deploy/prometheus-rules.yml"
    run("promtool", "check", "rules", rules)
    for word in rules.read_text().replace("(", " ").replace("{", " ").replace("[", " ").split():
        assert not word.startswith(("lockstep_", "process_")) or f"TYPE {word} " in text


def test_metrics_and_rows_need_a_token_that_reaches(programs, tmp_path):
    server = programs.lockstepd("--secure")
    send(server, "mine", LOUD)
    send(server, "theirs", LOUD)
    tls = ssl.create_default_context(cafile=server.folder / "keys/certificate.pem")

    def bearer(role):
        run("lockstep", "grant", role, "--role", role, "--prefix", "mine", "--out", tmp_path / role,
            "--server", server.address, "--credentials", server.folder / "keys/admin.json")
        return {"Authorization": "Bearer " + json.loads((tmp_path / role).read_text())["token"]}

    def ask(path, headers, body=None):
        url = "https://" + server.http.replace("127.0.0.1", "localhost") + path
        return http(url, body, body and "PUT", headers, tls)

    reader, writer = bearer("read"), bearer("write")
    for headers in {}, {"Authorization": "Bearer wrong"}:
        assert ask("/metrics", headers)[0] == 401
        assert ask("/v1/rows?stream=mine2", headers, "a\n1")[0] == 401
    text = ask("/metrics", reader)[1]
    assert "mine" in text and "theirs" not in text and "lockstep_watchers" not in text
    assert ask("/v1/rows?stream=mine2", reader, "a\n1")[0] == 403
    assert ask("/v1/rows?stream=other", writer, "a\n1")[0] == 403
    assert ask("/v1/rows?stream=mine2", writer, "a\n1")[0] == 200


def test_json_logs_keep_names_as_text(programs):
    server = programs.lockstepd(config="log_format: json")
    send(server, HOSTILE, LOUD)
    server.stop(signal.SIGTERM)
    lines = [json.loads(line) for line in server.log().splitlines() if "listening on" not in line]
    assert any(line["level"] == "info" and "alarm 1 opened" in line["message"] for line in lines)


def test_declared_streams_are_created_and_keep_their_rows(programs):
    server = programs.lockstepd(config="streams: [{name: s, channels: [a, b, c, d, e, f]}]")
    server.client.send("s", plant())
    (programs.folder / "lockstep.yaml").write_text("""
        streams:
          - name: s
            false_alarm_every: 50000
            channels: [a, {name: g, group: x, sets: [y, z]}]""")
    server.restart()
    status = server.client.status("s")
    assert (status.rows, status.channels, status.alarms) == (600, 7, 1)
    assert status.raw.false_alarm_every_rows == 50000


@pytest.mark.parametrize("text, cause", [
    ("lissen: x", "line 1: lissen: there is no such key; expected one of listen"),
    ("listen: nowhere", "listen"),
    ("max_streams: 1\nmax_streams: 2", "line 2: max_streams: it is given twice"),
    ("streams:\n- name: a\n  transform: log", "line 3: streams[0].transform: expected one of"),
    ("streams:\n- name: a\n  channels: [x, {name: y, direction: 3}]", "channels[1].direction"),
    ("streams:\n- name: a\n  channels: [x, x]", "line 2: streams[0]: "),
    ("streams: a", "streams: expected a list"),
    ("notify:\n- webhook: ftp://x", "notify[0]: expected a URL"),
    ("notify:\n- webhook: http://a\n- webhook: http://b", "notify[1]: another target"),
    ("notify:\n- {webhook: 'http://a', name: ../x}", "`name` must be"),
    ("notify:\n- {webhook: 'http://a', labels: {a-b: c}}", "notify[0].labels.a-b"),
    ("a: [", "this is not YAML"),
])
def test_check_names_the_key(tmp_path, text, cause):
    (tmp_path / "c.yaml").write_text(text)
    assert cause in run("lockstepd", "--config", tmp_path / "c.yaml", "--check", ok=False).stderr


def test_the_sample_config_is_sound_with_its_examples(tmp_path):
    sample = (ROOT / "deploy/lockstep.yaml").read_text()
    for text, streams in (sample, "0 streams"), (sample.replace("#  ", "  "), "3 streams"):
        (tmp_path / "c.yaml").write_text(text)
        assert streams in run("lockstepd", "--config", tmp_path / "c.yaml", "--check").stdout


def test_prometheus_history_arrives_whole_and_only_once(programs, server):
    end = pd.Timestamp.utcnow().tz_localize(None).floor("10s") - pd.Timedelta("3h")
    frame = plant(2500, event=slice(2100, 2150), end=end, step="10s")
    prometheus = programs.prometheus({f'load{{host="{name}"}}': frame[name] for name in frame})
    words = ["lockstep", "send", "--server", server.address, "--stream", "s", "--step", "10s",
             "--prometheus", prometheus.url, "--query"]
    run(*words, f"load and on() vector(time()) <= {end.timestamp()}")
    assert server.client.status("s").rows == 2500
    [alarm] = server.client.alarms("s")
    assert sorted(alarm.names) == ['load{host="b"}', 'load{host="c"}']
    sent = frame.b[1972:alarm.closed_row + 1]
    assert server.client.evidence("s", 1)['load{host="b"}'].tolist() == sent.tolist()
    assert "parse error" in run(*words, "load{", ok=False).stderr
    assert "no series matches" in run(*words, "absent_metric", ok=False).stderr
    assert server.client.status("s").rows == 2500


def test_following_prometheus_adds_new_series(programs, server):
    prometheus = programs.prometheus(config={"scrape_configs": [{
        "job_name": "lockstep", "scrape_interval": "200ms",
        "static_configs": [{"targets": [server.http]}]}]})
    send(server, "first", QUIET)
    words = ["lockstep", "send", "--server", server.address, "--stream", "own", "--step", "200ms",
             "--since", "1m", "--prometheus", prometheus.url,
             "--query", 'lockstep_stream_rows_total{stream!="own"}']
    eventually(lambda: run(*words))
    sender = programs.start(*words, "--follow")
    send(server, "second", QUIET)
    eventually(lambda: server.client.status("own").channels == 2)
    prometheus.stop()
    eventually(lambda: "trying again" in sender.log())
    prometheus.start()
    eventually(lambda: "coming again" in sender.log())
