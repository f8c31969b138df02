"""An import hook that repairs the host as it loads, and resolves its short package names."""

import contextlib
import io
import sys
import warnings
from collections.abc import Iterator, Sequence
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path
from types import ModuleType

from ..utils.imports import importing_libraries
from .modules import HOST, host_module

_PACKAGES = ("Arms", "Environment", "Policies", "PoliciesMultiPlayers")


def install() -> None:
    if any(isinstance(finder, _Finder) for finder in sys.meta_path):
        return
    sys.meta_path.insert(0, _Finder())
    if HOST in sys.modules:  # it was imported before us, and its import partly failed
        with _repairing():
            pass


@contextlib.contextmanager
def _repairing() -> Iterator[None]:
    with importing_libraries():
        import scipy.special

        from .patches.deferring import deferring_slow_imports
        from .patches.rebinding import rebound
        from .patches.settings import undoing_the_hosts_settings

        warnings.simplefilter("ignore")
        with (
            undoing_the_hosts_settings(),
            deferring_slow_imports(),
            rebound(scipy.special, btdtri=scipy.special.betaincinv),
            contextlib.redirect_stdout(io.StringIO()),
        ):
            yield
            for package in _PACKAGES:  # the host's own __init__ hides a failure to import them
                host_module(package)
        from .patches.repairs import repair

        repair()


class _RepairingLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        with _repairing():
            super().exec_module(module)


class _AliasLoader:
    """Makes `Policies` the same module as `SMPyBandits.Policies`, not a second copy."""

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        full_name = host_module(module.__name__).__name__
        # Alias submodules too, or importing one later would replace the class of the same name.
        for name, loaded in list(sys.modules.items()):
            if name == full_name or name.startswith(full_name + "."):
                sys.modules[name.removeprefix(HOST + ".")] = loaded


def _is_a_copy_of_the_host(spec: ModuleSpec) -> bool:
    folders = spec.submodule_search_locations or ()
    return any((Path(folder).parent / "Policies" / "BasePolicy.py").exists() for folder in folders)


class _Finder:
    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        package = name.partition(".")[0]
        if name != HOST and package not in _PACKAGES:
            return None
        others = (finder for finder in sys.meta_path if finder is not self)
        spec = next(filter(None, (other.find_spec(name, path, target) for other in others)), None)
        if name == HOST:
            if spec is not None and spec.origin is not None:
                spec.loader = _RepairingLoader(name, spec.origin)
            return spec
        if name != package:
            alias = spec is not None and sys.modules[package].__name__ != package
        else:  # a user's own module of that name wins; a mere folder does not
            alias = spec is None or spec.origin is None or _is_a_copy_of_the_host(spec)
        return ModuleSpec(name, _AliasLoader()) if alias else spec  # type: ignore[arg-type]
