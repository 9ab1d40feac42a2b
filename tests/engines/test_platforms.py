"""Other systems, notebooks and awkward paths, simulated."""

import asyncio
import os
import sys
from pathlib import Path

import bridgestan.compile
import pytest

import stanmodels as stm
from stanmodels.engine import Target, cache, cmdstan, compilation, installation

CODE = "parameters { real x; } model { target += std_normal_lpdf(x); }"


def test_on_windows_a_density_downloads_nothing(monkeypatch):
    asked = []
    monkeypatch.setattr(bridgestan.compile, "IS_WINDOWS", True)
    monkeypatch.setattr(bridgestan.compile, "WINDOWS_PATH_SET", False)
    monkeypatch.setattr(bridgestan.compile, "get_bridgestan_path", lambda: asked.append(1))
    assert Target(CODE, {}).log_density([0.0]) == pytest.approx(-0.9189385)
    assert not asked


def test_on_windows_the_path_grows_only_once(monkeypatch, tmp_path):
    found = installation.Installation(tmp_path, "2.39.0", {"PATH": str(tmp_path / "bin")})
    monkeypatch.setenv("PATH", os.environ["PATH"])
    monkeypatch.setattr(cmdstan, "find_cmdstan", lambda: found)
    monkeypatch.setattr(cmdstan, "executable", lambda *_: tmp_path)
    monkeypatch.setattr(cmdstan, "_opened", str)
    monkeypatch.setattr(sys, "platform", "win32")
    paths = [cmdstan.compiled(Target(CODE, {})) and os.environ["PATH"] for _ in range(3)]
    assert len(set(paths)) == 1 and "tbb" in paths[0] and str(tmp_path / "bin") in paths[0]


@pytest.mark.skipif(sys.platform == "win32", reason="makes a link")
def test_the_compiler_sees_no_space_in_the_path(monkeypatch, tmp_path):
    seen = []

    def compiler(source, *_):
        seen.append(str(source))
        source.with_suffix("").write_text("compiled")

    monkeypatch.setenv("STANMODELS_CACHE", str(tmp_path / "my cache"))
    monkeypatch.setattr(compilation, "_compile", compiler)
    path = compilation.executable(CODE, installation.Installation(tmp_path, "2.39.0", {}))
    link = cache.build_folder()
    try:
        assert " " not in seen[0] and (tmp_path / "my cache" / "programs" / path.name).exists()
        link.unlink()
        link.symlink_to(tmp_path)
        with pytest.raises(stm.EngineError, match="STANMODELS_CACHE"):
            cache.build_folder()
    finally:
        link.unlink()


def test_on_windows_a_space_gives_way_to_the_short_name(monkeypatch, tmp_path):
    monkeypatch.setenv("STANMODELS_CACHE", str(tmp_path / "my cache"))
    monkeypatch.setattr(sys, "platform", "win32")
    monkeypatch.setattr(cache, "_short_name", lambda _: Path("MYCACH~1"))
    assert cache.build_folder() == Path("MYCACH~1")
    monkeypatch.setattr(cache, "_short_name", lambda folder: folder)  # a disk without such names
    with pytest.raises(stm.EngineError, match="has a space"):
        cache.build_folder()


def test_installing_inside_an_event_loop(monkeypatch, tmp_path):
    async def download(prefix, progress):
        prefix.mkdir()
        (prefix / "makefile").write_text("CMDSTAN_VERSION := 2.39.0")

    async def cell():
        return stm.install_cmdstan()

    for name in ("STANMODELS_CACHE", "HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.delenv("CMDSTAN", raising=False)
    monkeypatch.setattr(installation, "_download", download)
    monkeypatch.setattr(installation, "_activate", lambda prefix: {"CMDSTAN": str(prefix)})
    assert asyncio.run(cell()) == tmp_path / "cmdstan"
