"""Each way to install, tried outside the checkout."""

import re
import shutil

from conftest import BUILD, ROOT
from support import eventually, run

PIP_OFFLINE = ["--no-index", "--no-build-isolation", "--no-deps", "--quiet"]
ENGINE = """
#include <iostream>
#include "service/monitor/monitor.h"
#include "service/stats/selection.h"
#include "service/stats/tester.h"

int main() {
  lockstep::v1::StreamConfig config;
  config.add_channels()->set_name("a");
  config.mutable_settings()->set_baseline(lockstep::v1::BASELINE_STANDARD);
  const std::vector<double> rows = {0, 50};
  std::cout << lockstep::Monitor::Create(config)->Apply(lockstep::Rows{rows}).size()
            << lockstep::SelectSignals(rows, {})->coordinates(1).selected();
}
"""
PROJECT = """
cmake_minimum_required(VERSION 4.4)
project(Outside CXX)
find_package(Lockstep 0.3 REQUIRED)
add_executable(client client.cc)
target_link_libraries(client Lockstep::client)
add_executable(engine engine.cc)
target_link_libraries(engine Lockstep::monitor Lockstep::stats)
"""


def tool(name):
    """The one that made the build. Debian's own are too old."""
    return re.search(f"^CMAKE_{name}:.*?=(.*)", (BUILD / "CMakeCache.txt").read_text(), re.M)[1]


def assert_carries_its_runtime(prefix):
    for program in "lockstep", "lockstepd":
        found = re.search(r"libstdc\+\+.* => (.*) \(", run("ldd", prefix / "bin" / program).stdout)
        assert (prefix / "lib/lockstep/libstdc++.so.6").samefile(found[1])
        paths = re.findall(r"PATH +(.*)", run("objdump", "-p", prefix / "bin" / program).stdout)
        assert paths[0].split(":")[0] == "$ORIGIN/../lib/lockstep"


def test_the_committed_python_messages_match_the_protos(tmp_path):
    run(ROOT / "client/python/generate", tmp_path)
    run("diff", "--recursive", "--exclude=__*", tmp_path / "lockstep/v1",
        ROOT / "client/python/lockstep/v1")


def test_python_installs_from_a_git_url_and_from_a_wheel(server, tmp_path):
    repository = tmp_path / "repository"
    shutil.copytree(ROOT / "client/python", repository / "client/python")
    for words in ["init"], ["add", "."], ["commit", "--message", "All"]:
        run("git", "-c", "user.name=test", "-c", "user.email=", *words, cwd=repository)
    url = f"git+{repository.as_uri()}#subdirectory=client/python"
    run("python3", "-m", "pip", "wheel", *PIP_OFFLINE, url, cwd=tmp_path)
    for source, target in (url, "from-git"), (next(tmp_path.glob("*.whl")), "from-wheel"):
        run("python3", "-m", "pip", "install", *PIP_OFFLINE, "--target", tmp_path / target, source)
        assert (tmp_path / target / "lockstep/py.typed").exists()
        code = f"import lockstep; print(lockstep.Client('{server.address}').send('s', [[1]]).rows)"
        assert run("python3", "-c", code, cwd=tmp_path / target).stdout == "1\n"


def test_another_project_finds_the_client_and_the_engine(server, tmp_path):
    run(tool("COMMAND"), "--install", BUILD, "--prefix", tmp_path / "first")
    prefix = (tmp_path / "first").rename(tmp_path / "moved")
    assert "lockstep 0." in run(prefix / "bin/lockstep", "--version").stdout
    assert_carries_its_runtime(prefix)
    example = re.search(r"```cpp\n(.*?)```", (ROOT / "docs/api.md").read_text(), re.S)[1]
    (tmp_path / "client.cc").write_text(example.replace("127.0.0.1:7557", server.address))
    (tmp_path / "engine.cc").write_text(ENGINE)
    (tmp_path / "CMakeLists.txt").write_text(PROJECT)
    run(tool("COMMAND"), "-G", "Ninja", "-B", "out", f"-DCMAKE_PREFIX_PATH={prefix}",
        f"-DCMAKE_CXX_COMPILER={tool('CXX_COMPILER')}",
        f"-DCMAKE_BUILD_RPATH={prefix}/lib/lockstep", cwd=tmp_path)
    run("ninja", "-C", tmp_path / "out")
    assert "KIND_OPENED" in run(tmp_path / "out/client").stdout
    assert run(tmp_path / "out/engine").stdout == "11"


def test_the_debian_package_runs_as_its_unit_says(programs, tmp_path):
    run(tool("CPACK_COMMAND"), "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path, "-D",
        "CPACK_COMPONENTS_ALL=programs;service", cwd=tmp_path)
    package, root = next(tmp_path.glob("lockstep_*.deb")), tmp_path / "root"
    assert "libgrpc++" in run("dpkg-deb", "--field", package, "Depends").stdout
    run("dpkg-deb", "--extract", package, root)
    assert_carries_its_runtime(root / "usr")
    unit = (root / "lib/systemd/system/lockstepd.service").read_text()
    words = re.search("ExecStart=(.*)", unit)[1].split()
    server = programs.start(*(f"{root}{word}" if word[0] == "/" else word for word in words),
                            "--listen", "127.0.0.1:0", env={"XDG_STATE_HOME": str(root)})
    eventually(lambda: "listening on" in server.log())
    assert (root / "lockstep/lockstep.db").exists()
