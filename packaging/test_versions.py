"""Whatever version Cargo accepts, pip and npm install the packages. `packaging/test` runs this with a Python that has pip."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from packages import PLATFORMS, Crate, npm_launcher, wheel

AS_PYTHON_HAS_THEM = {
    "0.2.0-rc.1": "0.2.0rc1",
    "0.2.0-alpha": "0.2.0a0",
    "0.2.0-Beta2": "0.2.0b2",
    "0.2.0-dev.3+Build-07": "0.2.0.dev3+build.7",
    "0.2.0-nightly.2.x": "0.2.0.dev0+nightly.2.x",
    "0.2.0-1": "0.2.0.dev0+1",
}
STAND_IN = b"#!/bin/sh\necho ran\n"


def output(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True).strip()


class Versions(unittest.TestCase):
    def test_each_is_installed(self) -> None:
        here = tuple(output("node", "-p", "process.platform + ' ' + process.arch").split())
        (target,) = (target for target, platform in PLATFORMS.items() if platform == here)
        for version, in_python in AS_PYTHON_HAS_THEM.items():
            with self.subTest(version), tempfile.TemporaryDirectory() as directory:
                out = Path(directory)
                crate = Crate(version, "A test", "MIT", out)
                wheel(crate, out, target, STAND_IN)
                pip = [sys.executable, "-m", "pip", "install", "-q", "--disable-pip-version-check", "--no-index"]
                output(*pip, "--target", out / "pip", "--find-links", out, f"editgate=={in_python}")
                self.assertEqual(output(out / "pip/bin/editgate"), "ran")
                package = npm_launcher(crate, out, [target], STAND_IN)
                output("npm", "install", "--silent", "--offline", "--global", "--prefix", out / "npm", package)
                self.assertEqual(output(out / "npm/bin/editgate"), "ran")


if __name__ == "__main__":
    unittest.main()
