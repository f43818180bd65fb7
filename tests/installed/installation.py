"""The installation under test, which SBIP_PREFIX names, and ways to run things against it."""
import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SOURCES = Path(__file__).resolve().parents[2]
# A space in the prefix would split what $(pkg-config ...) gives, so the tests go through a link.
LINK_FOLDER = tempfile.TemporaryDirectory()
PREFIX = Path(LINK_FOLDER.name) / "prefix"
PREFIX.symlink_to(Path(os.environ["SBIP_PREFIX"]).resolve(strict=True))
ABSENT = os.environ.get("SBIP_ABSENT", "").split()
PROGRAM = PREFIX / "bin/smolyak-bip"
MANUAL = PREFIX / "share/doc/smolyak-bip"
EXAMPLES = MANUAL / "doc/examples"

os.environ.pop("LD_LIBRARY_PATH", None)
os.environ.update(PATH=f"{PREFIX}/bin:{os.environ['PATH']}", PKG_CONFIG_PATH=f"{PREFIX}/lib/pkgconfig",
                  PYTHONDONTWRITEBYTECODE="1")


def attempt(*command, **options):
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, **options)


def output(*command, **options):
    done = attempt(*command, **options)
    if done.returncode:
        raise AssertionError(f"{' '.join(map(str, command))}\nexit status {done.returncode}: {done.stderr}")
    return done.stdout


def shell(command, folder):
    """`cc` and `mpiexec` are the build's: a library with a sanitizer needs its flags, and an MPI its launcher."""
    tools = 'cc() { command ${SBIP_CC:-cc} "$@"; }; mpiexec() { command ${SBIP_MPIEXEC:-mpiexec} "$@"; }\n'
    return output("bash", "-eo", "pipefail", "-c", tools + command, cwd=folder)


def listed(registry):
    return [entry["name"] for entry in json.loads(output(PROGRAM, "list", "--json"))[registry]]


@contextlib.contextmanager
def scratch(copy_of=None):
    with tempfile.TemporaryDirectory() as folder:
        if copy_of:
            shutil.copytree(copy_of, folder, dirs_exist_ok=True)
        yield Path(folder)


@contextlib.contextmanager
def example_server():
    """Gives the address of the examples' UM-Bridge server, on a free port."""
    with subprocess.Popen([sys.executable, EXAMPLES / "own/server.py", "0"], stdout=subprocess.PIPE,
                          stderr=subprocess.DEVNULL, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.kill()


def build_example_plugin(folder):
    shell(f"cc -shared -fPIC '{EXAMPLES}/own/plugin.c' $(pkg-config --cflags --libs smolyak-bip) -lm -o plugin.so",
          folder)
    return folder / "plugin.so"


def main():
    with LINK_FOLDER:
        unittest.main(verbosity=2)
