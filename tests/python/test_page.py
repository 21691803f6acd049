"""The live page and the report, in Chromium, and their main path in Firefox."""

import json
import os
import re
import signal
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from browser import start_chromium, start_firefox
from selenium.webdriver import ActionChains, Keys
from support import eventually, http, plant, run

import lockstep
from lockstep.v1 import service_pb2

HOSTILE = ["<!--<script>", "<img src=x onerror=window.hacked=1>",
           '</script><script>window.hacked=1</script>"\'&amp;', "%REPORT%", "\u202eevil",
           "x" * 256]
STREAM = "<b onmouseover=window.hacked=1>a&alarm=9#</b>"
AXE = Path(os.environ["LOCKSTEP_BUILD"]) / "client/web/node_modules/axe-core/axe.min.js"
DESKTOP, PHONE = 1440, 390


class Page:
    def __init__(self, driver):
        self.driver = driver
        self.is_chromium = driver.name != "firefox"

    def resize(self, width):
        if self.is_chromium:
            self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
                "width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False})
        else:
            self.driver.set_window_size(width, 900)

    def all(self, selector):
        return self.driver.find_elements("css selector", selector)

    def texts(self, selector):
        return self.driver.execute_script("""return [...document.querySelectorAll(arguments[0])]
            .filter(one => one.checkVisibility()).map(one => one.innerText)""", selector)

    def text(self, selector):
        return "\n".join(self.texts(selector))

    def wait_for(self, selector, text):
        eventually(lambda: text in self.text(selector), 20)

    def click(self, selector):
        eventually(lambda: self.all(selector)[0].click() is None, 20)

    def type(self, selector, keys):
        self.all(selector)[0].send_keys(keys)

    def red_cells(self):
        """Where the heat map is red, in shares of its height and width."""
        return self.driver.execute_script("""
            const canvas = document.querySelector('#heat canvas');
            const [whole, box] = [canvas, document.querySelector('#heat .u-over')]
                .map(one => one.getBoundingClientRect());
            const {data, width, height} = canvas.getContext('2d').getImageData(
                box.left - whole.left, box.top - whole.top, box.width, box.height);
            return [...Array(width * height).keys()]
                .filter(i => data[4 * i] >= 200 && data[4 * i + 1] < 60)
                .map(i => [Math.floor(i / width) / height, i % width / width]);""")

    def expect_unharmed(self):
        assert self.driver.execute_script("return window.hacked") is None
        assert self.all("img") == []
        assert not self.is_chromium or self.driver.get_log("browser") == []
        eventually(lambda: self.driver.execute_script(
            "return document.documentElement.scrollWidth <= window.innerWidth"), 5)

    def expect_accessible(self):
        self.driver.execute_script(AXE.read_text())
        found = self.driver.execute_async_script("axe.run().then(arguments[0])")
        assert len(found["passes"]) > 10
        assert [(fault["id"], fault["nodes"][0]["html"]) for fault in found["violations"]
                if fault["impact"] in ("serious", "critical")] == []


@pytest.fixture(scope="module")
def chromium():
    with start_chromium() as driver:
        yield driver


@pytest.fixture
def page(chromium):
    chromium.get("about:blank")
    chromium.get_log("browser")
    page = Page(chromium)
    page.resize(DESKTOP)
    return page


@pytest.fixture(params=["chromium", "firefox"])
def either_page(request):
    if request.param == "chromium":
        yield request.getfixturevalue("page")
        return
    with start_firefox() as driver:
        yield Page(driver)


def expect_alarm_views(page):
    page.wait_for("#headline", "Alarm 1: 2 channels shifted")
    assert set(page.texts("#channels figcaption b")) == set(HOSTILE[1:3])
    figures = re.findall(r"([\d.]+), expected ([\d.]+): \+([\d.]+) since .* UTC",
                         page.text("#channels"))
    assert np.allclose(np.array(figures, float), [[28, 20, 8]] * 2, atol=0.6)
    assert len(page.all("#channels canvas")) == 2
    assert re.search(r"Rarity\s+[\d.]+ \(.*once in .* rows\)", page.text("#alarm-facts"))
    assert re.search(r"rarity \d", page.text("#alarms"))
    bands = [int(6 * down) for down, _ in page.red_cells()]
    assert 1 in bands and 2 in bands and sum(band in (1, 2) for band in bands) > 0.9 * len(bands)
    page.expect_unharmed()


def silences(server, stream):
    request = service_pb2.ListSilencesRequest(stream=stream)
    return server.client.call("ListSilences", request).silences


def test_shows_and_acts_on_an_alarm_with_hostile_names(server, either_page):
    page = either_page
    page.resize(DESKTOP)
    page.driver.get(server.url)
    page.wait_for("#empty", "no streams yet")
    server.client.send("calm", plant()[:300].reset_index(drop=True))
    server.client.send(STREAM, plant(names=HOSTILE)[:430])
    page.wait_for("#streams a:first-child", "alarm")
    page.click("#streams a")
    page.wait_for("#name", STREAM)
    expect_alarm_views(page)
    assert page.driver.title.startswith("(1 alarm)")

    page.type("#note", "<i>on it</i>" + Keys.ENTER)
    page.wait_for("#alarm-facts", "<i>on it</i>")
    assert page.driver.switch_to.active_element.get_attribute("id") == "note"
    assert server.client.alarms(STREAM)[0].raw.acknowledgement.note == "<i>on it</i>"
    ActionChains(page.driver).double_click(page.all("#silence-channels")[0]).perform()
    page.wait_for("#silences", "Silenced until")
    page.wait_for("#streams a:first-child", "silenced")
    assert "acknowledged" in page.text("#streams a:first-child")
    [silence] = silences(server, STREAM)
    assert set(silence.channels) == set(HOSTILE[1:3])
    assert silence.end_time.seconds - silence.start_time.seconds == 3600
    page.type("#note", "mended" + Keys.ENTER)
    page.wait_for("#alarm-facts", "mended")
    assert "<i>on it</i>" in page.text("#alarm-facts")
    for width in DESKTOP, PHONE:
        page.resize(width)
        page.expect_unharmed()
        page.expect_accessible()
    assert re.search(r"\+[78]\.", page.text("#named"))
    page.click("#silences button")
    eventually(lambda: not silences(server, STREAM))


def test_a_note_keeps_to_its_alarm_through_an_outage(server, page):
    for stream in "ab":
        server.client.send(stream, plant()[:430])
    page.driver.get(server.url + "/#stream=a")
    page.wait_for("#headline", "Alarm 1")
    page.type("#note", "for a")
    page.click("#streams a[data-key=b]")
    eventually(lambda: page.all("#note")[0].get_attribute("value") == "", 20)
    page.click("#streams a[data-key=a]")
    page.wait_for("#name", "a")
    heat = page.red_cells()

    server.stop(signal.SIGTERM)
    page.click("#acknowledge")
    page.wait_for("#trouble", "does not answer")
    server.start()
    eventually(lambda: page.text("#trouble") == "")
    page.click("#acknowledge")
    page.wait_for("#alarm-facts", "for a")
    assert not server.client.alarms("b")[0].acknowledged
    page.driver.refresh()
    page.wait_for("#headline", "Alarm 1")
    assert page.red_cells() == heat != []


def test_follows_an_open_alarm_and_keeps_it_when_another_opens(server, page):
    frame = plant(800, event=slice(400, None)) / 0.2 + 101_200
    frame.iloc[560:, 5] += 200
    server.client.send("s", frame[:420], relearn_after=1000)
    page.driver.get(server.url)
    page.wait_for("#channels", "expected")
    value, expected = re.search(r"([\d,.]+), expected ([\d,.]+):", page.text("#channels")).groups()
    assert abs(float(value.replace(",", "")) - float(expected.replace(",", "")) - 40) < 3
    server.client.send("s", frame[420:580])
    page.wait_for("#alarms", "2. ")
    assert "Alarm 1" in page.text("#headline")
    assert server.client.evidence("s", 1).index[-1] == frame.index[579].tz_localize("UTC")
    over = page.all("#channels .u-over")[0]
    page.driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", over)
    ActionChains(page.driver).move_to_element_with_offset(
        over, over.size["width"] // 2 - 2, 0).perform()
    eventually(lambda: re.search(r"20:(1\d|20):00 UTC: 101,3", page.text("#channels")), 20)
    ActionChains(page.driver).click_and_hold().move_by_offset(-150, 0).release().perform()
    page.wait_for("#alarm-zoom", "All")


def test_gives_verdicts_accepts_and_starts_maintenance(server, page):
    server.client.send("s", plant()[:430].reset_index(drop=True))
    page.driver.get(server.url)
    page.wait_for("#headline", "Alarm 1")

    def config():
        return server.client.call("GetStream", service_pb2.GetStreamRequest(stream="s")).config

    page.click("#real")
    page.wait_for("#headline", "real")
    assert len(config().verdicts) == 1
    page.click("#accept")
    page.driver.switch_to.alert.accept()
    eventually(lambda: not server.client.alarms("s")[0].is_open)
    page.click("#maintain")
    page.wait_for("#periods", "Maintenance from row 430")
    page.click("#periods button")
    eventually(lambda: not config().maintenance)


def test_reaches_every_alarm_and_channel(server, page):
    values = np.random.default_rng(1).standard_normal((25_000, 60))
    for alarm in range(250):
        values[100 * alarm + 50, alarm % 20] += 12
    values[50, 20:] += np.linspace(10, 30, 40)
    server.client.send("s", values, baseline="standard")
    page.driver.get(server.url + "/#stream=s&alarm=1")
    page.wait_for("#headline", "Alarm 1: 41 channels")
    assert page.texts("#channels figcaption b") == server.client.alarms("s")[0].names[:4]
    page.type("#find-named", "23")
    page.click("#named input")
    eventually(lambda: "23" in page.texts("#channels figcaption b"), 20)
    assert len(page.all("#channels canvas")) == 5

    page.type("#sort", "Widest")
    page.wait_for("#alarms a:first-child", "1. 41 channels")
    page.type("#least-width", "30")
    page.wait_for("#alarm-count", "1 of 25")
    page.type("#least-width", "\b\b")
    page.type("#find-channel", "7")
    page.click("#found a")
    page.wait_for("#channel-chart", "The latest 192 rows")
    own = sum("7" in alarm.names for alarm in server.client.alarms("s"))
    assert page.text("#alarm-count") == f"{own} with 7" and own >= 13


def test_shows_channels_that_move_together_and_times_with_their_zone(server, page):
    random = np.random.default_rng(1)
    values = random.standard_normal((700, 32))
    values[600:, 8:16] = 0.3 * values[600:, 8:16] + 0.95 * random.standard_normal((100, 1))
    times = pd.date_range("2024-07-01 12:00:00.001", periods=700, freq="250ms", tz="UTC")
    server.client.send("s", pd.DataFrame(values, times), timezone="America/New_York",
                       false_alarm_every=100_000)
    page.driver.get(server.url)
    page.wait_for("#headline", "move together")
    assert len(page.all("#together canvas")) == 1
    assert re.search(r"0\.[89]\d since the start, -?0\.\d\d before", page.text("#alarm-facts"))
    assert re.search(r"08:02:\d\d\.\d\d1 EDT", page.text("#alarm-facts"))


def test_a_stopped_feed_shows_its_open_alarm_and_whole_names(server, page):
    names = [f'http_request_seconds{{job="{"checkout" * 12}",pod="{pod}"}}' for pod in "abcdef"]
    server.client.send("s", plant(names=names)[:430], stale_after="100ms")
    page.resize(PHONE)
    page.driver.get(server.url)
    page.wait_for("#streams a", "stale")
    assert page.texts("#streams a > :not(.name)") == ["alarm", "stale"]
    page.wait_for("#headline", "Alarm 1")
    assert set(page.texts("#channels figcaption b")) == set(names[1:3])
    page.expect_unharmed()
    heat = page.red_cells()
    page.all("#overview-zoom button")[2].click()
    eventually(lambda: page.red_cells() != heat, 20)


def test_a_proxy_s_error_page_is_an_outage(server, page):
    class Proxy(BaseHTTPRequestHandler):
        def answer(self, status, text):
            self.send_response(status)
            kind = "javascript" if ".js" in self.path else "html"
            self.send_header("Content-Type", f"text/{kind}")
            self.end_headers()
            self.wfile.write(text.encode())

        def do_GET(self):
            self.answer(*http(server.url + self.path))

        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.answer(502, "<h1>Bad Gateway</h1>")

    with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        page.driver.get(f"http://127.0.0.1:{proxy.server_port}")
        page.wait_for("#trouble", "does not answer (HTTP 502)")
        proxy.shutdown()


def test_the_heat_map_shows_a_few_channels_among_ten_thousand(server, page):
    values = np.random.default_rng(1).standard_normal((500, 10_000), np.float32)
    values[450:, 7000:7003] += 4
    server.client.send("wide", values)
    page.driver.get(server.url)
    page.wait_for("#headline", "3 channels")
    cells = page.red_cells()
    in_event = sum(abs(down - 0.7) < 0.02 and across >= 0.89 for down, across in cells)
    assert in_event > 0.8 * len(cells) > 0


def test_shows_a_source_that_fails_and_then_runs(programs, page, tmp_path):
    path = tmp_path / HOSTILE[1]
    server = programs.lockstepd(config=json.dumps({"streams": [{"name": "s", "file": str(path)}]}))
    page.driver.get(server.url)
    page.wait_for("#source-errors", HOSTILE[1] + ": cannot open")
    page.expect_accessible()
    plant().to_csv(path)
    page.wait_for("#sources", "hours behind")
    page.wait_for("#sources .pill", "running")
    assert page.text("#source-errors") == ""
    page.expect_unharmed()


def test_asks_for_a_token(programs, page):
    server = programs.lockstepd("--secure")
    server.client.send("private", plant())
    page.driver.get(f"https://{server.http}/#stream=private&alarm=1")
    page.wait_for("#sign-in", "needs a token")
    page.type("#token", "wrong\n")
    page.wait_for("#trouble", "token")
    assert "private" not in page.text("body")
    page.all("#token")[0].clear()
    token = json.loads((server.folder / "keys/admin.json").read_text())["token"]
    page.type("#token", token + "\n")
    page.wait_for("#headline", "Alarm 1")


def test_a_report_has_the_same_views_in_one_file(page, tmp_path):
    plant(names=HOSTILE).to_csv(tmp_path / "plant.csv")
    run("lockstep", "scan", tmp_path / "plant.csv", "--report", tmp_path / "report.html")
    page.driver.get((tmp_path / "report.html").as_uri())
    expect_alarm_views(page)
    assert page.text("#name") == "plant.csv" and "Acknowledge" not in page.text("button")
    assert page.driver.execute_script("return performance.getEntriesByType('resource')") == []
    page.expect_accessible()


def test_a_notebook_shows_a_scan_s_report_on_its_rarest_alarm(page, tmp_path):
    frame = plant(900)
    frame.iloc[330, 5] += 7
    frame.iloc[800, 4] += 7
    found = lockstep.scan(frame)
    assert list(found.alarms.opened_row) == [330, 400, 800]
    (tmp_path / "cell.html").write_text(found._repr_html_())
    page.driver.get((tmp_path / "cell.html").as_uri())
    page.driver.switch_to.frame(0)
    page.wait_for("#headline", "Alarm 2: 2 channels")
    page.click("#alarms a[data-key='3']")
    page.wait_for("#headline", "Alarm 3")
