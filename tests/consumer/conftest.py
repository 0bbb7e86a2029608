"""Each test works outside the checkout, on a tree that was installed and then moved."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent


class Workplace:
    def __init__(self, folder, sdk):
        self.folder = folder
        self.sdk = sdk
        self.environment = os.environ | {
            "PATH": f"{sdk / 'bin'}:{os.environ['PATH']}",
            "PYTHONPATH": str(sdk / "lib/python{}.{}/site-packages".format(*sys.version_info)),
            "XDG_DATA_HOME": str(folder / "data"),
            "CMAKE_GENERATOR": "Ninja",
        }

    def run(self, line):
        done = subprocess.run(
            line, shell=True, cwd=self.folder, env=self.environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        assert done.returncode == 0, f"{line}\n{done.stdout.decode()}"
        return done.stdout.decode()

    def python(self, code):
        (self.folder / "script.py").write_text(code)
        return self.run(f"{sys.executable} -B script.py")

    def build(self, project, options=""):
        shutil.copytree(HERE / project, self.folder / project)
        self.run(f"cmake -S {project} -B build -DVoxloom_ROOT='{self.sdk}' {options} && cmake --build build -j 2")


@pytest.fixture(scope="session")
def sdk(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sdk")
    subprocess.run(["cmake", "--install", os.environ["VOXLOOM_BUILD_DIR"], "--prefix", folder / "first"], check=True)
    return (folder / "first").rename(folder / "moved here")


@pytest.fixture
def outside(tmp_path, sdk):
    return Workplace(tmp_path, sdk)
