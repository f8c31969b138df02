"""Numba's compiler, without the work that inlined kernels do not need.

Numba optimises each function and turns it into machine code, and does both again in each caller.
Only an entry point's machine code is ever run, and it is optimised as a whole.
"""

from typing import Any, ClassVar

from llvmlite import binding as llvm
from numba.core import codegen, compiler, typed_passes

from ..utils.imports import collector_paused


class _Library(codegen.JITCodeLibrary):
    def _optimize_functions(self, module: llvm.ModuleRef) -> None:
        module.data_layout = self._codegen._data_layout


class _NoMachineCode:
    """Replaces numba's code generator, whose only later use is to fill in an address."""

    def set_env(self, name: str, environment: object) -> None:
        pass


class _InlinedLibrary(_Library):
    codegen = _NoMachineCode()

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True


class Compiler(compiler.Compiler):
    """Makes machine code, for entry points and for users' kernels, where a `print` needs it."""

    library: ClassVar[Any] = _Library

    def define_pipelines(self) -> list[object]:
        """Skip the search for array expressions. `CheckedCompiler` keeps it, for users' kernels."""
        manager = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        manager.passes = [p for p in manager.passes if p[0] is not typed_passes.NopythonRewrites]
        manager.finalize()
        return [manager]

    def compile_extra(self, function: Any) -> object:
        self.state.library = self.library(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        with collector_paused():  # the compiler's many small objects would set off full collections
            return super().compile_extra(function)


class InlinedCompiler(Compiler):
    """For our own kernels. It stops at LLVM's intermediate code."""

    library = _InlinedLibrary
