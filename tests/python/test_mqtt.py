"""MQTT as a source, against Mosquitto."""

import json
import signal
import time

import numpy as np
import pytest
from support import channels_of, eventually, latest, run, running, sources_of


def config(broker, **more):
    return json.dumps({"streams": [
        {"name": "plant", "mqtt": broker.url, "topic": "plant/#", "interval": "1s",
         "straggler_wait": "100ms", **more}]})


def test_reads_what_devices_publish(programs):
    broker = programs.mosquitto()
    broker.publish("plant/retained", "1", flags=["-r"])
    server = programs.lockstepd(config=config(broker))
    running(server, "plant")
    for topic, message in {
            "number": " 71.5\r", "true": "true", "on": "ON", "off": '"off"', "missing": "null",
            "json": '{"value": 3, "unit": "C", "battery": 80}', "broken": '{"value": ',
            "several": '{"a": 4, "note": "x", "b": {"c": "5"}, "time": 12345}',
            "future": '{"value": 1, "ts": 4e9}', "odd": '{"x": "\udcb0", "x": 1, "value": 2}',
            "words": "pump stopped", "last": "6"}.items():
        broker.publish("plant/" + topic, message)
    eventually(lambda: latest(server, "plant")["plant/last"].max() == 6)
    assert latest(server, "plant").max().rename(lambda name: name[6:]).to_dict() == {
        "number": 71.5, "true": 1, "on": 1, "off": 0, "json": 3, "several/a": 4, "several/b.c": 5,
        "future": 1, "odd": 2, "last": 6}
    source = sources_of(server)["plant"]
    assert source["errors"] == "3" and "pump stopped" in source["last_error"]
    assert "mqtt, running" in server.cli("status", "plant").stdout


def test_named_levels_give_streams_groups_and_peers(programs):
    broker = programs.mosquitto()
    server = programs.lockstepd(config=config(
        broker, topic="{site}/{pump}/{sensor}", stream_by="site", group_by="pump",
        peers_by="sensor", value_key="v.now", time_key="at", timezone="Europe/Berlin",
        channels=[{"name": "north/p1/heat", "highest": 90}]))
    running(server, "plant")
    for site in "north", "south":
        broker.publish(f"{site}/p1/heat", *(
            json.dumps({"v": {"now": 80 + 5 * i}, "at": f"2024-03-04 10:00:0{i}"})
            for i in range(4)))
    eventually(lambda: [one.rows for one in server.client.streams()] == [4, 4])
    [channel] = channels_of(server, "plant/south").values()
    assert (channel.name, channel.group, channel.peers) == ("south/p1/heat", "p1", "heat")
    assert latest(server, "plant/south").index[0] == 1709542800 * 10**9
    assert [one.alarms for one in server.client.streams()] == [1, 0]


def test_a_message_is_acknowledged_only_once_it_is_stored(programs):
    broker = programs.mosquitto()
    server = programs.lockstepd(config=config(broker))
    running(server, "plant")
    start = int(time.time()) - 1000
    messages = [json.dumps({"value": i, "ts": 1000 * (start + i)}) for i in range(150)]
    broker.publish("plant/a", *messages[:50])
    eventually(lambda: server.client.status("plant").rows == 50)
    server.words += ["--min-free-disk-mib", "1e9"]
    server.restart()
    broker.publish("plant/a", *messages[50:100])
    eventually(lambda: "disk" in sources_of(server)["plant"]["last_error"])
    server.stop()
    broker.publish("plant/a", *messages[100:])
    broker.stop(signal.SIGTERM)
    del server.words[-2:]
    server.start()
    eventually(lambda: sources_of(server)["plant"]["state"] == "STATE_FAILING")
    broker.start()
    eventually(lambda: server.client.status("plant").rows == 150)
    assert latest(server, "plant")["plant/a"].tolist() == list(np.arange(150))


def test_tls_and_a_password(programs, tmp_path):
    for name in "broker", "other":
        run("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
            "-nodes", "-subj", "/CN=" + name, "-addext", "subjectAltName=IP:127.0.0.1",
            "-keyout", tmp_path / f"{name}.key", "-out", tmp_path / f"{name}.pem")
    run("mosquitto_passwd", "-c", "-b", tmp_path / "users", "lockstep", "secret")
    (tmp_path / "right").write_text("secret\n")
    (tmp_path / "wrong").write_text("guess\n")
    broker = programs.mosquitto(f"certfile {tmp_path}/broker.pem\nkeyfile {tmp_path}/broker.key\n"
                                f"password_file {tmp_path}/users")
    cases = {"good": ("broker.pem", "right"), "stranger": ("other.pem", "right"),
             "guesser": ("broker.pem", "wrong")}
    server = programs.lockstepd(config=json.dumps({"streams": [
        {"name": name, "mqtt": f"mqtts://127.0.0.1:{broker.port}", "topic": "#", "interval": "1s",
         "mqtt_user": "lockstep", "mqtt_ca": str(tmp_path / ca),
         "mqtt_password_file": str(tmp_path / password)}
        for name, (ca, password) in cases.items()]}))
    running(server, "good")
    broker.publish("a", "1", flags=["--cafile", tmp_path / "broker.pem", "-u", "lockstep",
                                    "-P", "secret"])
    eventually(lambda: server.client.status("good").rows == 1)
    assert "TLS" in sources_of(server)["stranger"]["last_error"]
    assert "not authorised" in sources_of(server)["guesser"]["last_error"]
    assert len(server.client.streams()) == 1


def test_send_reads_a_broker_too(programs, server):
    broker = programs.mosquitto()
    words = ["send", "--stream", "s", "--topic", "a", "--interval", "1s", "--mqtt"]
    assert "refused" in server.cli(*words, "mqtt://127.0.0.1:1", ok=False).stderr
    programs.start("lockstep", *words, broker.url, "--server", server.address)
    eventually(lambda: broker.publish("a", "5") and latest(server, "s").a.max() == 5)


@pytest.mark.parametrize("more, cause", [
    ({"mqtt": "mqtt://me:secret@host"}, "mqtt-user"), ({"topic": "a/#/b"}, "not a topic filter"),
    ({"topic": "$share/g/a"}, "shared subscription"),
    ({"group_by": "pump"}, "no topic has a level {pump}"), ({"file": "a.csv"}, "only one of")])
def test_check_names_the_fault(tmp_path, more, cause):
    stream = {"name": "s", "mqtt": "mqtt://127.0.0.1", "topic": "#", **more}
    (tmp_path / "c").write_text(json.dumps({"streams": [stream]}))
    error = run("lockstepd", "--config", tmp_path / "c", "--check", ok=False).stderr
    assert cause in error and "secret" not in error
