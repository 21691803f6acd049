"""The live page and the report, in Chromium."""

import json
import re

import numpy as np
import pytest
from browser import start_chromium
from support import eventually, plant, run

from lockstep.v1 import service_pb2

HOSTILE = ["<!--<script>", "<img src=x onerror=window.hacked=1>",
           '</script><script>window.hacked=1</script>"\'&amp;', "%REPORT%", "\u202eevil",
           "x" * 256]
STREAM = "<b onmouseover=window.hacked=1>a&alarm=9#</b>"


class Page:
    def __init__(self, driver):
        self.driver = driver

    def all(self, selector):
        return self.driver.find_elements("css selector", selector)

    def text(self, selector):
        return "\n".join(one.text for one in self.all(selector))

    def wait_for(self, selector, text):
        eventually(lambda: text in self.text(selector))

    def click(self, selector):
        eventually(lambda: self.all(selector)[0].click() is None)

    def red_cells(self):
        return self.driver.execute_script("""
            const {width, height} = document.getElementById('heat');
            const {data} = document.getElementById('heat').getContext('2d')
                .getImageData(0, 0, width, height);
            return [...Array(width * height).keys()]
                .filter(i => data[4 * i] >= 200 && data[4 * i + 1] < 60)
                .map(i => [Math.floor(i / width), i % width / width]);""")

    def expect_unharmed(self):
        assert self.driver.execute_script("return window.hacked") is None
        assert self.all("img") == []
        assert self.driver.get_log("browser") == []
        assert self.driver.execute_script(
            "return document.documentElement.scrollWidth <= window.innerWidth")


@pytest.fixture(scope="module")
def chromium():
    with start_chromium() as driver:
        yield driver


@pytest.fixture
def page(chromium):
    chromium.get("about:blank")
    chromium.get_log("browser")
    return Page(chromium)


def expect_alarm_views(page):
    page.wait_for("#headline", "Alarm 1: 2 channels shifted")
    assert set(page.text("#channels b").split("\n")) == set(HOSTILE[1:3])
    assert "weight 1.00" in page.text("#channels") or "weight 0.9" in page.text("#channels")
    assert len(page.all("#channels path.line")) == 2
    assert re.search(r"Rarity\s+[\d.]+ \(.*once in .* rows\)", page.text("#alarm-facts"))
    assert re.search(r"rarity \d", page.text("#alarms"))
    assert re.search(r"last row's rarity \d", page.text("#facts"))
    assert "jump" in page.text("#detectors") and page.all("#detectors .over")
    assert {band for band, _ in page.red_cells()} == {1, 2}
    page.expect_unharmed()


def test_shows_and_acts_on_an_alarm_with_hostile_names(server, page):
    page.driver.get(server.url)
    page.wait_for("#empty", "no streams yet")
    server.client.send("calm", plant()[:300].reset_index(drop=True))
    page.wait_for("#state", "ok")
    server.client.send(STREAM, plant(names=HOSTILE)[:430])
    page.wait_for("#streams a:first-child", "alarm")
    page.click("#streams a")
    page.wait_for("#name", STREAM)
    expect_alarm_views(page)

    page.all("#note")[0].send_keys("<i>on it</i>\n")
    page.wait_for("#alarm-facts", "<i>on it</i>")
    assert server.client.alarms(STREAM)[0].raw.acknowledgement.note == "<i>on it</i>"
    page.click("#silence-channels")
    page.wait_for("#silences", "Silenced until")
    request = service_pb2.ListSilencesRequest(stream=STREAM)
    [silence] = server.client.call("ListSilences", request).silences
    assert set(silence.channels) == set(HOSTILE[1:3])
    assert silence.end_time.seconds - silence.start_time.seconds == 3600
    page.click("#silences button")
    eventually(lambda: server.client.status(STREAM).raw.silences == 0)
    page.click("#silence button")
    page.wait_for("#silences", "the whole stream")
    page.expect_unharmed()

    server.stop()
    page.wait_for("#trouble", "does not answer")


def test_the_heat_map_shows_a_few_channels_among_ten_thousand(server, page):
    values = np.random.default_rng(1).standard_normal((500, 10_000), np.float32)
    values[450:, 7000:7003] += 4
    server.client.send("wide", values)
    page.driver.get(server.url)
    page.wait_for("#headline", "3 channels")
    cells = page.red_cells()
    in_event = sum(band == 7000 // 79 and across >= 0.9 for band, across in cells)
    assert in_event > 0.8 * len(cells) > 0
    assert 5 < len(page.all("#bands div")) < 30


def test_asks_for_a_token(programs, page):
    server = programs.lockstepd("--secure")
    server.client.send("private", plant())
    page.driver.get(f"https://{server.http}/#stream=private&alarm=1")
    page.wait_for("#sign-in", "needs a token")
    page.all("#token")[0].send_keys("wrong\n")
    page.wait_for("#trouble", "token")
    assert "private" not in page.text("body")
    page.all("#token")[0].clear()
    token = json.loads((server.folder / "keys/admin.json").read_text())["token"]
    page.all("#token")[0].send_keys(token + "\n")
    page.wait_for("#headline", "Alarm 1")


def test_a_report_has_the_same_views_in_one_file(page, tmp_path):
    plant(names=HOSTILE).to_csv(tmp_path / "plant.csv")
    run("lockstep", "scan", tmp_path / "plant.csv", "--report", tmp_path / "report.html")
    page.driver.get((tmp_path / "report.html").as_uri())
    expect_alarm_views(page)
    assert page.text("#name") == "plant.csv" and page.text("button").strip() == ""
    assert page.driver.execute_script("return performance.getEntriesByType('resource')") == []
