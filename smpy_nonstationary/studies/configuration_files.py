"""Finds and loads host-style configuration files, which take their settings from variables."""

import importlib.resources
import os
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from ..host.modules import host_module
from ..host.patches.rebinding import rebound
from ..host.repetition import quiet
from ..kernels.streams import key_of_seed, seeded_globals
from ..utils import package
from ..utils.arguments import game_length, integer
from ..utils.files import Location

_PREFIX = "configuration_"
_MODULE_NAME = "smpy_configuration"
#: The user's files that each configuration imports. A second load would not import them again.
_sources: dict[Path, set[Path]] = {}


@dataclass(frozen=True)
class Loaded:
    path: Path
    configuration: dict[str, Any]
    #: The environment variables that the file asked for, and what it got.
    variables: dict[str, str | None]
    source_digest: str

    @property
    def origin(self) -> list[object]:
        """All that the file's numbers depend on."""
        return [self.source_digest, sorted(v for v in self.variables.items() if v[0] != "N_JOBS")]


def shipped() -> dict[str, Path]:
    folder = importlib.resources.files("smpy_nonstationary.configurations")
    files = sorted(Path(str(file)) for file in folder.iterdir() if file.name.startswith(_PREFIX))
    return {short_name(file): file for file in files if file.suffix == ".py"}


def short_name(path: Location) -> str:
    return Path(path).name.removesuffix(".py").removeprefix(_PREFIX)


def locate(name: Location) -> Path:
    """A file at that path, or else the shipped configuration of that name."""
    if Path(name).is_file():
        return Path(name)
    if Path(name).name == str(name) and short_name(name) in shipped():
        return shipped()[short_name(name)]
    raise FileNotFoundError(
        f"there is no configuration file at {name}, and no shipped configuration of that name. "
        f"Those shipped are {', '.join(shipped())}"
    )


class _Variables(MutableMapping[str, str]):
    """Stands for `os.environ` while a file loads, and notes what the file itself reads."""

    def __init__(self, given: Mapping[str, str | None], is_own_code: Callable[[str], bool]) -> None:
        self._environ, self._given, self._is_own_code = os.environ, dict(given), is_own_code
        self.read: dict[str, str | None] = {}

    def __getitem__(self, name: str) -> str:
        value = self._given.get(name, self._environ.get(name))
        frames = (frame for frame, _ in traceback.walk_stack(sys._getframe(1)))
        reader = next(
            f for f in frames if f.f_globals.get("__name__") not in ("os", "collections.abc")
        )
        if self._is_own_code(reader.f_code.co_filename):
            self.read[name] = value
        if value is None:
            raise KeyError(name)
        return value

    def __setitem__(self, name: str, value: str) -> None:
        self._given.pop(name, None)
        self._environ[name] = value

    def __delitem__(self, name: str) -> None:
        del self._environ[name]

    def __iter__(self) -> Iterator[str]:
        return (
            name for name, value in {**self._environ, **self._given}.items() if value is not None
        )

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def copy(self) -> dict[str, str]:
        return dict(self)


def _is_beside(path: Path, file: str | None) -> bool:
    """Whether `file` is the configuration, or a module or package that lies beside it."""
    folders = Path(file).parents if file else ()
    packages = (f for f in folders if not (f / "__init__.py").exists())
    return file == str(path) or next(packages, None) == path.parent


def _execute(path: Path, module: ModuleType) -> None:
    sys.modules[module.__name__] = module  # temporarily, since a dataclass looks up its module
    try:
        exec(compile(path.read_bytes(), str(path), "exec"), vars(module))
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {frame.lineno}" for frame in frames if frame.filename == str(path)]
        kind = "" if type(error) is ValueError else f"{type(error).__name__}: "
        raise ValueError(f"{path}{''.join(lines[-1:])}: {kind}{error}") from error
    finally:
        del sys.modules[module.__name__]


def load(
    name: Location, variables: Mapping[str, str | None] | None = None, seed: int = 0
) -> Loaded:
    """Run the file with those environment variables set (or unset, for None).

    `seed` seeds `np.random` meanwhile, so that a file that draws its problem draws the same one.
    """
    path = locate(name).resolve()
    host_folder = Path(host_module("Arms").__file__).resolve().parents[1]
    is_installed = path.parent == host_folder or path in map(Path.resolve, shipped().values())
    beside = [] if is_installed else [str(path.parent)]  # first, as for a script
    sys.path[:] = beside + [folder for folder in sys.path if folder not in beside]

    def is_own_code(file: str | None) -> bool:
        ours = file is not None and package.FOLDER in Path(file).resolve().parents
        return file == str(path) or (not is_installed and not ours and _is_beside(path, file))

    module = ModuleType(_MODULE_NAME)
    module.__file__ = str(path)
    environ, before = _Variables(variables or {}, is_own_code), set(sys.modules)
    with seeded_globals(key_of_seed(seed)), rebound(os, environ=environ), quiet(is_installed):
        _execute(path, module)
    sources = _sources.setdefault(path, {path})
    for new in set(sys.modules) - before:
        file = getattr(sys.modules[new], "__file__", None)
        if is_own_code(file):
            del sys.modules[new]  # the next load must run it, as it may read the variables too
        if isinstance(file, str) and not package.is_library_file(file):
            sources.add(Path(file))
    if not isinstance(configuration := getattr(module, "configuration", None), dict):
        raise ValueError(f"{path} must define a dict named configuration, not {configuration!r}")
    return Loaded(path, dict(configuration), environ.read, package.digest_of_files(sources))


@dataclass(frozen=True)
class Overrides:
    """The command line's flags. The file must act on the first two; we apply the others."""

    horizon: int | None = None
    repetitions: int | None = None
    jobs: int | None = None
    seed: int | None = None

    def load(self, name: Location, variables: Mapping[str, str | None] | None = None) -> Loaded:
        sizes = {"horizon": ("T", self.horizon), "repetitions": ("N", self.repetitions)}
        sizes = {key: size for key, size in sizes.items() if size[1] is not None}
        given = {variable: str(integer(key, value)) for key, (variable, value) in sizes.items()}
        game_length(self.horizon or 1)
        if self.jobs is not None:
            given["N_JOBS"] = str(self.jobs)
        seed = 0 if self.seed is None else integer("seed", self.seed, 0)
        loaded = load(name, {**(variables or {}), **given}, seed)
        for key, (variable, value) in sizes.items():
            if (found := loaded.configuration.get(key)) != value:
                raise ValueError(
                    f"--{key} {value} is ignored by {loaded.path}, whose {key} is {found}. "
                    f'Make it read {variable}, as in int(getenv("{variable}", {found}))'
                )
        for key, value in (("n_jobs", self.jobs), ("seed", self.seed)):
            if value is not None:
                loaded.configuration[key] = value
        return loaded
