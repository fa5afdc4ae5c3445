"""The package formats. Each wraps a binary that has been built, so all hold the same one."""

import base64
import hashlib
import io
import json
import re
import subprocess
import tarfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LICENCES = ["LICENSE-MIT", "LICENSE-APACHE"]
# Rust's targets, with npm's names for the system and the processor.
PLATFORMS = {
    "x86_64-unknown-linux-gnu": ("linux", "x64"),
    "aarch64-unknown-linux-gnu": ("linux", "arm64"),
    "x86_64-apple-darwin": ("darwin", "x64"),
    "aarch64-apple-darwin": ("darwin", "arm64"),
}
# The words for a pre-release that PEP 440 knows, and how it spells them.
PYTHON_PHASES = {
    **dict.fromkeys(["alpha", "a"], "a"),
    **dict.fromkeys(["beta", "b"], "b"),
    **dict.fromkeys(["rc", "c", "preview", "pre"], "rc"),
    "dev": ".dev",
}
# What each file in an archive has for its time: 1980-01-02.
TIME = 315_619_200

Files = dict[str, bytes]


@dataclass
class Crate:
    version: str
    description: str
    licence: str
    target_directory: Path

    @staticmethod
    def read() -> "Crate":
        command = ["cargo", "metadata", "--no-deps", "--format-version", "1"]
        metadata = json.loads(subprocess.check_output(command, cwd=ROOT))
        (package,) = metadata["packages"]
        return Crate(package["version"], package["description"], package["license"], Path(metadata["target_directory"]))

    @property
    def python_version(self) -> str:
        """As PEP 440 spells it. A pre-release that Python has no word for is a development release, so it sorts first."""
        public, _, build = self.version.partition("+")
        release, _, pre = public.lower().partition("-")
        if known := re.fullmatch(rf"({'|'.join(PYTHON_PHASES)})[.-]?(\d*)", pre):
            release, pre = f"{release}{PYTHON_PHASES[known[1]]}{int(known[2] or 0)}", ""
        elif pre:
            release += ".dev0"
        local = [str(int(part)) if part.isdigit() else part for part in re.findall(r"[a-z\d]+", f"{pre}.{build}".lower())]
        return f"{release}+{'.'.join(local)}" if local else release

    @property
    def npm_version(self) -> str:
        """npm drops build metadata."""
        return self.version.partition("+")[0]

    def archive_name(self, target: str) -> str:
        """As `package.metadata.binstall` in Cargo.toml has it."""
        return f"editgate-{self.version}-{target}.tar.gz"


def archive(crate: Crate, out: Path, target: str, binary: bytes) -> Path:
    completions = [f"completions/{file.name}" for file in (ROOT / "completions").iterdir()]
    files = {"editgate": binary, **_read([*LICENCES, "README.md", "docs/editgate.1", *completions])}
    name = crate.archive_name(target)
    return _tar(out / name, name.removesuffix(".tar.gz"), files)


def wheel(crate: Crate, out: Path, target: str, binary: bytes) -> Path:
    """Installers put what is under `scripts` on the PATH as it is, so no Python starts."""
    stem, tag = f"editgate-{crate.python_version}", f"py3-none-{_wheel_platform(target, binary)}"
    info = f"{stem}.dist-info"
    fields = [
        "Metadata-Version: 2.4",
        "Name: editgate",
        f"Version: {crate.python_version}",
        f"Summary: {crate.description}",
        f"License-Expression: {crate.licence}",
        *(f"License-File: {name}" for name in LICENCES),
        "Description-Content-Type: text/markdown",
    ]
    files = {
        f"{stem}.data/scripts/editgate": binary,
        **{f"{info}/licenses/{name}": text for name, text in _read(LICENCES).items()},
        f"{info}/METADATA": "\n".join(fields).encode() + b"\n\n" + (ROOT / "README.md").read_bytes(),
        f"{info}/WHEEL": f"Wheel-Version: 1.0\nGenerator: editgate\nRoot-Is-Purelib: false\nTag: {tag}\n".encode(),
    }
    record = [f"{name},sha256={_record_digest(data)},{len(data)}\n" for name, data in files.items()]
    files[f"{info}/RECORD"] = "".join([*record, f"{info}/RECORD,,\n"]).encode()
    path = out / f"{stem}-{tag}.whl"
    with zipfile.ZipFile(path, "w") as packed:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100000 | _mode(name)) << 16
            packed.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return path


def npm_platform(crate: Crate, out: Path, target: str, binary: bytes) -> Path:
    return _tar(out / f"{_npm_name(target)}-{crate.npm_version}.tgz", "package", _npm_files(crate, target, binary))


def npm_launcher(crate: Crate, out: Path, targets: list[str], bundled: bytes | None) -> Path:
    """The package `editgate`. With the one target's binary `bundled`, it installs without a registry."""
    packages = {_npm_name(target): crate.npm_version for target in targets}
    files = {"bin/editgate": (ROOT / "packaging/launcher.sh").read_bytes(), **_read([*LICENCES, "README.md"])}
    fields: dict[str, object] = {"bin": {"editgate": "bin/editgate"}, "optionalDependencies": packages}
    if bundled:
        (target,) = targets
        fields["bundleDependencies"] = list(packages)
        inner = _npm_files(crate, target, bundled)
        files |= {f"node_modules/{_npm_name(target)}/{name}": data for name, data in inner.items()}
    files["package.json"] = _manifest(crate, "editgate", fields)
    return _tar(out / f"editgate-{crate.npm_version}.tgz", "package", files)


def formula(crate: Crate, repository: str, sums: dict[str, str]) -> str:
    def source(target: str) -> str:
        name = crate.archive_name(target)
        return f'url "{repository}/releases/download/v{crate.version}/{name}"\n      sha256 "{sums[name]}"'

    return f"""class Editgate < Formula
  desc "{crate.description}"
  homepage "{repository}"
  version "{crate.version}"
  license any_of: {json.dumps(crate.licence.split(" OR "))}

  on_macos do
    on_arm do
      {source("aarch64-apple-darwin")}
    end
    on_intel do
      {source("x86_64-apple-darwin")}
    end
  end

  on_linux do
    on_arm do
      {source("aarch64-unknown-linux-gnu")}
    end
    on_intel do
      {source("x86_64-unknown-linux-gnu")}
    end
  end

  def install
    bin.install "editgate"
    man1.install "docs/editgate.1"
    bash_completion.install "completions/editgate.bash" => "editgate"
    fish_completion.install "completions/editgate.fish"
    zsh_completion.install "completions/_editgate"
  end

  test do
    assert_match version.to_s, shell_output("#{{bin}}/editgate --version")
  end
end
"""


def _wheel_platform(target: str, binary: bytes) -> str:
    system, processor = PLATFORMS[target]
    if system == "darwin":  # The oldest releases for which Rust builds by default.
        return "macosx_11_0_arm64" if processor == "arm64" else "macosx_10_12_x86_64"
    glibc = max(int(minor) for minor in [b"17", *re.findall(rb"\0GLIBC_2\.(\d+)", binary)])
    return f"manylinux_2_{glibc}_{target.split('-')[0]}"


def _record_digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()


def _npm_name(target: str) -> str:
    return "-".join(["editgate", *PLATFORMS[target]])


def _npm_files(crate: Crate, target: str, binary: bytes) -> Files:
    system, processor = PLATFORMS[target]
    fields: dict[str, object] = {"os": [system], "cpu": [processor], "preferUnplugged": True}
    fields |= {"libc": ["glibc"]} if system == "linux" else {}
    return {"package.json": _manifest(crate, _npm_name(target), fields), "bin/editgate": binary, **_read(LICENCES)}


def _manifest(crate: Crate, name: str, more: dict[str, object]) -> bytes:
    fields = {"name": name, "version": crate.npm_version, "description": crate.description, "license": crate.licence}
    return json.dumps(fields | more, indent=2).encode() + b"\n"


def _read(names: list[str]) -> Files:
    return {name: (ROOT / name).read_bytes() for name in names}


def _mode(name: str) -> int:
    return 0o755 if name.split("/")[-1] == "editgate" else 0o644


def _tar(path: Path, directory: str, files: Files) -> Path:
    with tarfile.open(path, "w:gz") as packed:
        for name, data in sorted(files.items()):
            entry = tarfile.TarInfo(f"{directory}/{name}")
            entry.size, entry.mode, entry.mtime = len(data), _mode(name), TIME
            packed.addfile(entry, io.BytesIO(data))
    return path
