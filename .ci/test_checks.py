"""The checks of this folder refuse what they should, and no more."""

import json
import subprocess
from pathlib import Path

import pytest

FOLDERS = "foreach(folder\n    base monitor store\n    server)\n"


def check(name: str, root: Path, files: dict[str, str], *arguments: str) -> str:
    """What the check objects to in a checkout of these files."""
    for path, text in {"service/CMakeLists.txt": FOLDERS, **files}.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
    done = subprocess.run([Path(__file__).with_name(name), *arguments], cwd=root,
                          capture_output=True, text=True)
    assert done.returncode == bool(done.stderr)
    return done.stderr


@pytest.mark.parametrize("source, header, reason", [
    ("service/base/a.h", '"service/monitor/b.h"', "only those before it"),
    ("service/store/disk/a.cc", "<service/server/grpc/b.h>", "only those before it"),
    ("service/server/a.cc", '"service/daemon.h"', "only those before it"),
    ("service/base/a.cc", '"../monitor/b.h"', "from the top"),
    ("service/new/a.cc", "<vector>", "does not list new"),
    ("service/monitor/a.cc", "<grpcpp/server.h>", "before store/"),
    ("service/monitor/a.cc", '"lockstep/v1/service.grpc.pb.h"', "before store/"),
    ("service/monitor/a.cc", "<boost/asio/post.hpp>", "before store/"),
    ("service/monitor/a.cc", "<boost/beast.hpp>", "before store/"),
    ("service/base/a.cc", "<sqlite3.h>", "before store/"),
    ("service/base/a.cc", "<SQLiteCpp/Database.h>", "before store/"),
    ("service/main.cc", '"client/cpp/client.h"', "no code of client/"),
    ("client/cpp/client.h", '"service/monitor/entry.h"', "only base/"),
])
def test_a_wrong_include_is_refused(tmp_path: Path, source: str, header: str, reason: str) -> None:
    said = check("check-includes", tmp_path, {source: f"// A file.\n#include {header}\n"})
    assert said.startswith(f"{source}:2: ") and reason in said


def test_right_includes_pass(tmp_path: Path) -> None:
    assert not check("check-includes", tmp_path, {
        "service/monitor/a.cc": '#include "service/base/b.h"\n#include "service/monitor/c/d.h"',
        "service/store/a.cc": "#include <sqlite3.h>",
        "service/main.cc": '#include "service/server/a.h"\n#include "service/daemon.h"',
        "client/cpp/client.h": '#include "service/base/rows.h"',
    })


def within(namespace: str, text: str) -> str:
    return f"namespace {namespace} {{\n{text}\n}}\n"


def beside_a_layout(root: Path, text: str) -> str:
    layout = within("lockstep", within("csv", "struct Layout {\n  int columns;\n};"))
    return check("check-types", root, {"service/a.h": layout, "client/b.cc": text})


@pytest.mark.parametrize("text", [
    "class Layout {\n};",
    "class [[nodiscard]] Layout final\n    : public Base<int> {\n};",
    "struct alignas(64) Layout {};",
    "enum class Layout : char { kWide };",
    within("", "struct Other {};") + "union Layout {};",
    "// {\nauto text = R\"x(\"{)x\" \"{\";\nint n = 1'000 + '{';\nstruct Layout {};",
])
def test_a_second_definition_is_refused(tmp_path: Path, text: str) -> None:
    said = beside_a_layout(tmp_path, within("lockstep::csv", text))
    assert "lockstep::csv::Layout is defined in service/a.h:3 and client/b.cc:" in said


@pytest.mark.parametrize("text", [
    "class Layout;\nvoid Use(Layout&) {}",
    "struct Outer {\n  struct Layout {};\n};",
    "struct Layout::Part {};",
    "void Use() {\n  struct Layout {};\n}",
    within("", "struct Layout {};"),
    within("inner", "struct Layout {};"),
])
def test_another_type_of_that_name_passes(tmp_path: Path, text: str) -> None:
    assert not beside_a_layout(tmp_path, within("lockstep::csv", text))


@pytest.mark.parametrize("second, objection", [
    ("int Two() { return 2; }\n", ""),
    ("int* Two() { return 0; }\n", "b.cc:1:21: error: use nullptr"),
    ("namespace n { int x; }\nusing n::x;\n", "b.cc:2:10: error: using decl 'x' is unused"),
    ("int One() { return 1; }\n", "redefinition of 'One'"),
])
def test_each_file_of_a_unit_is_tidied(tmp_path: Path, second: str, objection: str) -> None:
    unity = tmp_path / "build/Unity/unity.cxx"
    said = check("check-tidy", tmp_path, {
        ".clang-tidy": Path(__file__).parents[1].joinpath(".clang-tidy").read_text(),
        "a.cc": "int One() { return 1; }\n",
        "b.cc": second,
        str(unity): f'#include "{tmp_path}/a.cc"\n#include "{tmp_path}/b.cc"\n',
        "build/compile_commands.json": json.dumps([{"file": str(unity), "command": "c++ -o x.o"}]),
    }, "build", "a.cc", "b.cc")
    assert objection in said and bool(said) == bool(objection)
