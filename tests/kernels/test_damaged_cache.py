import errno
import os
import pickle
from pathlib import Path

import numba
import numpy as np
import pytest
from numba.core import caching

from smpy_nonstationary.kernels import cache, compiler
from smpy_nonstationary.utils import package

pytestmark = pytest.mark.skipif(numba.config.DISABLE_JIT, reason="nothing is compiled")


def double(values):
    return 2 * values[0]


@pytest.fixture(autouse=True)
def _a_package_and_a_cache_of_its_own(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(compiler, "is_ours", lambda function: True)
    monkeypatch.setattr(package, "FOLDER", tmp_path / "package")
    (package.FOLDER / "policies" / "__pycache__").mkdir(parents=True)
    (package.FOLDER / "policies" / "__init__.py").touch()
    monkeypatch.setattr(cache, "_SOURCES", cache.source_digest())


def compiles(way="call", values=(21.0,)):
    """Use the entry point as a new process would, and tell whether that compiled it."""
    entry = compiler._compiled.__wrapped__(double, ())
    values = np.array(values)
    assert (entry(values) if way == "call" else compiler.bind(entry, (values,))()) == 42
    return bool(entry.stats.cache_misses)


def files(pattern="*.nb?"):
    return sorted(Path("cache").rglob(pattern))


def zeroed_machine_code(content):
    start = content.index(b"\x7fELF") + 64 if b"\x7fELF" in content else len(content) // 2
    return content[:start] + bytes(64) + content[start + 64 :]


DAMAGE = {
    "empty": lambda content: b"",
    "truncated": lambda content: content[: len(content) // 2],
    "zeroed": zeroed_machine_code,
    "another pickle": lambda content: pickle.dumps(numba.__version__) + pickle.dumps(3),
}


@pytest.mark.parametrize("way", ["call", "bind"])
@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_a_damaged_file_is_compiled_again_and_heals(way, pattern):
    assert compiles(way)
    for name, damage in DAMAGE.items():
        (path,) = files(pattern)
        path.write_bytes(damage(path.read_bytes()))
        assert [compiles(way), compiles(way)] == [True, False], name


def test_the_code_of_another_signature_is_not_run():
    assert [compiles(values=[21.0]), compiles(values=[21])] == [True, True]
    first, second = files("*.nbc")
    first.write_bytes(second.read_bytes())
    assert compiles(values=[21.0])


@pytest.mark.parametrize("way", ["call", "bind"])
@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EDQUOT, errno.EROFS])
@pytest.mark.parametrize(
    "step",
    [(caching.IndexDataCacheFile, "_save_data"), (caching._CacheLocator, "ensure_cache_path")],
)
def test_a_cache_that_cannot_be_written_is_done_without(way, code, step, monkeypatch):
    def refuse(*arguments):
        raise OSError(code, os.strerror(code))

    with monkeypatch.context() as patch:
        patch.setattr(*step, refuse)
        assert compiles(way)
    assert [compiles(way), compiles(way)] == [True, False]


def test_each_cpu_has_its_own_files_and_keeps_the_others(monkeypatch):
    for cpu in (("x", "znver3", "+avx2"), ("x", "znver3", "-avx2"), ("x", "skylake", "+avx2")):
        monkeypatch.setattr(cache, "_target", lambda cpu=cpu: cpu)
        cache._remove_stale_files.cache_clear()
        assert compiles()
    assert len(files("*.nbi")) == 3
    assert len(files("*skylake*.nbi")) == 1


def test_only_our_files_of_other_sources_are_removed(monkeypatch):
    in_tree = package.FOLDER / "policies" / "__pycache__"
    elsewhere = Path("cache", caching._CacheLocator.get_suitable_cache_subpath(str(in_tree)))
    elsewhere.mkdir(parents=True)
    current = f"loop.{cache.cache_name('play', '')}-30.py311"
    older = current.replace(cache._SOURCES, "0" * 16)
    stale = [older + suffix for suffix in (".nbi", ".1.nbc")]
    kept = {f"{current}.nbi", "a.cpython-311.pyc", "a.f-3.py311.nbi", f"{older}.nbi.tmp.12ab"}
    for folder in (in_tree, elsewhere):
        for name in (*stale, *kept):
            (folder / name).touch()

    with monkeypatch.context() as patch:  # a process that began before the sources changed
        patch.setattr(cache, "_SOURCES", "0" * 16)
        compiles()
    assert len(os.listdir(in_tree)) == len(stale) + len(kept)

    cache._remove_stale_files.cache_clear()
    compiles()
    assert set(os.listdir(in_tree)) == set(os.listdir(elsewhere)) == kept
