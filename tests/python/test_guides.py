"""Runs the commands of the three guides as they are written, but on free ports."""

import json
import os
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
from conftest import ROOT
from support import eventually, free_port, http, plant


def walk(programs, guide, ports={}):
    """Returns the shell, once it has run every block. What it left in the background goes on."""
    page = (ROOT / "docs" / guide).read_text()
    port = free_port()
    ports = {"7557": port, "7558": free_port(), **ports}
    script = "set -e\n"
    for language, block in re.findall(r"```(sh|python)\n(.*?)```", page, re.S):
        script += block if language == "sh" else f"python <<'END'\n{block}END\n"
    script = re.sub(r"(?m)^lockstepd\b(.*)&$", r"lockstepd --listen 127.0.0.1:7557 "
                    r"--http 127.0.0.1:7558\1& until curl -sf localhost:7558/readyz; do sleep 0.1; "
                    r"done", script)
    script = re.sub("|".join(ports), lambda found: str(ports[found[0]]), script)
    environment = {**os.environ, "LOCKSTEP_SERVER": f"127.0.0.1:{port}", "PIP_NO_INDEX": "1",
                   "PIP_NO_BUILD_ISOLATION": "0", "XDG_STATE_HOME": str(programs.folder)}
    shell = programs.start("bash", "-c", script, cwd=programs.folder, env=environment,
                           stdin=subprocess.DEVNULL)
    assert shell.process.wait(timeout=200) == 0, shell.log()
    return shell, f"http://127.0.0.1:{ports['7558']}"


def test_prices_and_pandas(programs, tmp_path):
    shutil.copytree(ROOT / "client/python", tmp_path / "client/python")
    random = np.random.default_rng(1)
    returns = random.normal(size=(900, 24))
    returns[600:680, :6] = 0.5 * returns[600:680, :6] + 1.2 * random.normal(size=(80, 1))
    days = pd.bdate_range(end="2024-03-04", periods=900, name="Date")
    names = [f"{sector}{i}" for sector in ("BANK", "TECH", "FOOD", "AUTO") for i in range(6)]
    pd.DataFrame(50 * np.exp(0.01 * returns.cumsum(0)), days, names).to_csv(tmp_path / "prices.csv")
    shell, _ = walk(programs, "start-prices.md")
    assert "6 channels move together" in shell.log()
    assert re.search(r"together .*\[BANK", shell.log())
    assert "BANK" in (tmp_path / "prices.html").read_text()


def test_a_loggers_export(programs, tmp_path):
    frame = plant(names=["Inlet", "Bearing 1", "Bearing 2", "Flow"])
    rows = frame.to_csv(sep=";", decimal=",", date_format="%d.%m.%Y %H:%M", lineterminator="\r\n")
    (tmp_path / "logger.csv").write_bytes(("Pump station 4\r\n\r\n" + rows).encode())
    broker = programs.mosquitto()
    shell, url = walk(programs, "start-plant.md", {"1883": broker.port})
    assert "2 channels shifted" in shell.log()
    assert "Bearing" in (tmp_path / "alarms.csv").read_text()
    eventually(lambda: 'rows_total{stream="pumps"} 600' in http(url + "/metrics")[1])
    eventually(lambda: broker.publish("plant/p1/heat", "71.5")
               and 'channels{stream="sensors"} 1' in http(url + "/metrics")[1])
    with (tmp_path / "logger.csv").open("a") as log:
        log.write("04.03.2024 00:01;20;20;20;20\r\n")
    eventually(lambda: 'rows_total{stream="pumps"} 601' in http(url + "/metrics")[1])


def test_prometheus_and_alertmanager(programs):
    now = pd.Timestamp.utcnow().tz_localize(None).floor("1min")
    rates = plant(event=slice(590, None), end=now)
    prometheus = programs.prometheus({
        f'node_cpu_seconds_total{{instance="{name}",mode="user"}}': rates[name].cumsum()
        for name in rates})
    alertmanager = programs.alertmanager()
    ports = {"9090": prometheus.url.split(":")[2], "9093": alertmanager.url.split(":")[2]}
    walk(programs, "start-prometheus.md", ports)
    [alert] = eventually(lambda: json.loads(http(alertmanager.url + "/api/v2/alerts")[1]))
    assert set(alert["annotations"]["channels"].split(", ")) == {'{instance="b"}', '{instance="c"}'}
