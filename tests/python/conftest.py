import os
import shutil
import sys
import threading
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.setdefault("LOCKSTEP_BUILD", str(ROOT / "build")))
sys.path.insert(0, str(ROOT / "client/python"))
# It comes from deploy/toolchain.
os.environ["GECKODRIVER"] = shutil.which("geckodriver") or "geckodriver"
os.environ["PATH"] = f"{BUILD / 'bin'}:/usr/bin:/bin:/usr/sbin:/sbin"
os.environ["no_proxy"] = "*"
for name in ("LOCKSTEP_SERVER", "LOCKSTEP_CREDENTIALS", "LOCKSTEP_TOKEN"):
    os.environ.pop(name, None)


@pytest.fixture
def programs(tmp_path):
    from support import Programs

    started = Programs(tmp_path)
    yield started
    started.stop()


@pytest.fixture
def server(programs):
    return programs.lockstepd()


@pytest.fixture
def hook():
    from support import Hook

    with Hook() as started:
        threading.Thread(target=started.serve_forever, args=(0.05,), daemon=True).start()
        yield started
        started.shutdown()
