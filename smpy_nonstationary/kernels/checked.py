"""Compiles a user's kernel with checks, so that a mistake raises an error that names its line.

It checks every index, every float that becomes an integer, and integer divisions and powers.
"""

import operator
import re
import traceback
from typing import Any

from llvmlite import ir as llvm
from numba.core import cgutils, compiler, errors, ir, lowering, typed_passes, types
from numba.core.compiler_machinery import register_pass

from .pipeline import Compiler

_ALLOCATES = re.compile("Only accept returning of array|NRT required")
_DIVISIONS = (operator.floordiv, operator.mod, operator.ifloordiv, operator.imod)
_LOCATED = re.compile(r"the kernel \S+ \(.*, line \d+\): .*")


class KernelError(ValueError):
    """A user's kernel cannot be compiled."""


def _located(name: str, place: ir.Loc, cause: str) -> str:
    return f"the kernel {name} ({place.filename}, line {place.line}): {cause}"


def gist_of(error: Exception) -> str:
    """The innermost cause of an error, without the rest of numba's long message."""
    if found := _LOCATED.search(str(error)):
        return found[0]
    lines = [line.strip() for line in str(error).splitlines() if line.strip()]
    after = [n + 1 for n, line in enumerate(lines[:-1]) if "Failed in nopython mode" in line]
    if not after:
        return f"{type(error).__name__}: {''.join(lines[:1])}"
    gist = lines[after[-1]]
    if gist.endswith(":"):
        gist = " ".join(lines[after[-1] :][:2])
    return re.sub(r"Record\(.*?\];\d+;\w+\)", "record", gist)[:300]  # without its layout


class _CheckedLower(lowering.Lower):
    """Numba's own check of indexes is on too, for the rarer kinds, but it does not say where."""

    def lower_expr(self, kind: types.Type, expression: ir.Expr) -> object:
        if expression.op == "getitem":
            self._check_index(expression.value, expression.index)
        elif expression.op == "static_getitem":
            self._check_index(expression.value, expression.index_var)
        elif expression.op in ("binop", "inplace_binop"):
            self._check_arithmetic(expression)
        return super().lower_expr(kind, expression)

    def lower_inst(self, statement: ir.Inst) -> None:
        if isinstance(statement, ir.SetAttr):
            self._check_fraction(statement, statement.attr)
        elif isinstance(statement, ir.SetItem | ir.StaticSetItem):
            self._check_index(statement.target, getattr(statement, "index_var", statement.index))
            self._check_fraction(statement, statement.index)
        elif isinstance(statement, ir.Return):
            self._check_result(statement.value)
        super().lower_inst(statement)

    def _raise_if(self, condition: llvm.Value, kind: type[Exception], cause: str) -> None:
        with self.builder.if_then(condition, likely=False):
            message = _located(self.fndesc.qualname, self.loc, cause)
            self.call_conv.return_user_exc(self.builder, kind, (message,))

    def _check_arithmetic(self, operation: ir.Expr) -> None:
        if not all(isinstance(self.typeof(v.name), types.Integer) for v in operation.list_vars()):
            return
        right = self.loadvar(operation.rhs.name)
        if operation.fn in _DIVISIONS:
            is_zero = cgutils.is_null(self.builder, right)
            self._raise_if(is_zero, ZeroDivisionError, "it divides an integer by 0")
        if operation.fn in (operator.pow, operator.ipow) and self.typeof(operation.rhs.name).signed:
            cause = "an integer to a negative power would lose its fraction. Write 2.0**-n"
            self._raise_if(cgutils.is_neg_int(self.builder, right), ValueError, cause)

    def _check_index(self, array: ir.Var, index: ir.Var | None) -> None:
        array_type, builder = self.typeof(array.name), self.builder
        if index is None or not isinstance(array_type, types.Array):
            return
        kinds, values = self.typeof(index.name), self.loadvar(index.name)
        if isinstance(kinds, types.BaseTuple):
            values = cgutils.unpack_tuple(builder, values)
        else:
            kinds, values = [kinds], [values]
        shape = self.context.make_array(array_type)(self.context, builder, self.loadvar(array.name))
        lengths = cgutils.unpack_tuple(builder, shape.shape)
        for axis, (kind, value, length) in enumerate(zip(kinds, values, lengths, strict=False)):
            if isinstance(kind, types.SliceType):
                continue
            if not isinstance(kind, types.Integer):
                break
            place = self.context.cast(builder, value, kind, types.intp)
            from_the_end = builder.icmp_signed("<", place, place.type(0))
            place = builder.select(from_the_end, builder.add(place, length), place)
            is_outside = builder.icmp_unsigned(">=", place, length)
            cause = f"an index is out of bounds, on axis {axis}"
            self._raise_if(is_outside, IndexError, f"{cause}. Memory that grows needs `grown`")

    def _check_fraction(self, statement: Any, field: object) -> None:
        target = self.typeof(statement.target.name)
        held, holder = getattr(target, "dtype", None), "the array"
        if isinstance(target, types.Record) and isinstance(field, str):
            held, holder = target.typeof(field), f"the field {field}"
        if isinstance(held, types.Integer | types.Boolean):
            cause = f"{holder} holds whole numbers, and would lose a fraction"
            advice = "Start it from a float, such as 1.0, or round the value"
            self._require_whole(statement.value, f"{cause}. {advice}")

    def _require_whole(self, variable: ir.Var, cause: str) -> None:
        if isinstance(self.typeof(variable.name), types.Float):
            builder, value = self.builder, self.loadvar(variable.name)
            floor = builder.module.declare_intrinsic("llvm.floor", [value.type])
            fraction = builder.fsub(value, builder.call(floor, [value]))  # NaN if not finite
            self._raise_if(builder.fcmp_unordered("!=", fraction, value.type(0)), ValueError, cause)

    def _check_result(self, result: ir.Var) -> None:
        name, kind = self.func_ir.func_id.func_name, self.typeof(result.name)
        if name == "choose":
            self._require_whole(result, "it returns a fraction, and not an arm")
        if name not in ("choose", "arm_index"):
            return
        if isinstance(kind, types.Optional):
            valid = self.context.make_helper(self.builder, kind, self.loadvar(result.name)).valid
            self._raise_if(self.builder.not_(valid), TypeError, "it ends without returning a value")
        elif isinstance(kind, types.Float):
            value = self.loadvar(result.name)
            cause = "it returns NaN, as 0/0 does. Give an arm with no sample its own case"
            self._raise_if(self.builder.fcmp_unordered("uno", value, value), ValueError, cause)


@register_pass(mutates_CFG=True, analysis_only=False)
class _CheckedLowering(typed_passes.NativeLowering):
    _name = "checked_lowering"
    lowering_class = _CheckedLower


class CheckedCompiler(Compiler):
    def define_pipelines(self) -> list[object]:
        manager = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        manager.passes = [
            (_CheckedLowering if step is typed_passes.NativeLowering else step, description)
            for step, description in manager.passes
        ]
        manager.finalize()
        return [manager]

    def compile_extra(self, function: Any) -> object:
        try:
            return super().compile_extra(function)
        except errors.ForceLiteralArg:  # no failure: numba will call again, with a constant
            raise
        except Exception as error:
            if _LOCATED.search(str(error)):  # in a kernel that this one calls
                raise
            message = _located(function.__qualname__, *_place_and_cause(function.__code__, error))
            raise errors.TypingError(message) from error


def _place_and_cause(code: Any, error: Exception) -> tuple[ir.Loc, str]:
    # Some errors have no location, so look for one in the numba objects in the traceback.
    owners = [frame.f_locals.get("self") for frame, _ in traceback.walk_tb(error.__traceback__)]
    places: list[Any] = [getattr(owner, "loc", None) for owner in (*owners, error)]
    own = [place for place in places if getattr(place, "filename", None) == code.co_filename]
    cause = gist_of(error)
    if _ALLOCATES.search(str(error)):
        cause = (
            "a kernel cannot make an array or a list, and some operations on a whole array would. "
            "Loop over the elements, and keep memory in s.table or s.tape"
        )
    elif "reflected list" in cause:
        cause = "a kernel cannot read a list. Use a tuple or an array"
    elif "Untyped global name" in cause and "'function'" in cause:
        cause += ". Mark it with @sn.kernel"
    elif isinstance(error, KeyError) and isinstance(owners[-1], types.Record):
        cause = f"there is no field {error}. The fields are {', '.join(owners[-1].fields)}"
    return own[-1] if own else ir.Loc(code.co_filename, code.co_firstlineno), cause
