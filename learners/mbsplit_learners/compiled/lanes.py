"""Eight floats that kernels treat as one number.

LLVM maps them to whatever vector registers the machine has. Every operation is plain IEEE
arithmetic in a fixed order, so results do not depend on which. Arrays are C-contiguous and are
indexed flat. Bounds are checked only when numba checks its own.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 8
Lanes = Any
"""For annotations: values of this type exist only inside kernels."""

_FLOATS = ir.VectorType(ir.DoubleType(), LANES)
_WORDS = ir.VectorType(ir.IntType(64), LANES)
_ORDER = ir.VectorType(ir.IntType(32), LANES)
_MANTISSA_BITS = 52
_WHOLE = 2.0**_MANTISSA_BITS  # a small whole number added to this is the sum's mantissa


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_lanes = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS)


def _operation(result: Any) -> Callable[[Callable[..., Any]], Any]:
    """Turn `emit(builder, *values)` into an intrinsic. An array arrives as a pointer, before its index."""

    def decorate(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            kinds, items = signature.args[0], cgutils.unpack_tuple(builder, values[0])
            for place, kind in enumerate(kinds):
                if isinstance(kind, types.Array):
                    array = context.make_array(kind)(context, builder, items[place])
                    items[place] = array.data
                    for reach in (0, LANES - 1) if context.enable_boundscheck else ():
                        index = builder.add(items[place + 1], items[place + 1].type(reach))
                        cgutils.do_boundscheck(context, builder, index, array.nitems)
            return emit(builder, *items) or context.get_dummy_value()

        def typed(_: Any, *kinds: Any) -> Any:
            return result(types.StarArgTuple.from_types([types.unliteral(kind) for kind in kinds])), generate

        typed.__name__, typed.__doc__ = emit.__name__, emit.__doc__
        return intrinsic(typed)

    return decorate


def _at(builder: Any, array: Any, index: Any, vector: Any) -> Any:
    return builder.bitcast(builder.gep(array, [index]), vector.as_pointer())


def _words(value: int) -> Any:
    return ir.Constant(_WORDS, [value] * LANES)


def _floats(value: float) -> Any:
    return ir.Constant(_FLOATS, [value] * LANES)


def _shuffle(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(_ORDER, order))


def _widen(builder: Any, value: Any) -> Any:
    if value.type == _FLOATS:
        return value
    first = builder.insert_element(ir.Constant(_FLOATS, ir.Undefined), value, ir.IntType(32)(0))
    return _shuffle(builder, first, [0] * LANES)


def _fold(builder: Any, vector: Any, combine: Callable[[Any, Any], Any]) -> Any:
    for distance in (4, 2, 1):
        vector = combine(vector, _shuffle(builder, vector, [lane ^ distance for lane in range(LANES)]))
    return builder.extract_element(vector, ir.IntType(32)(0))


def _choose(builder: Any, comparison: str, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(comparison, left, right), left, right)


def _common(builder: Any, bits: Any, index: Any, other_bits: Any, other_index: Any) -> Any:
    left, right = _at(builder, bits, index, _WORDS), _at(builder, other_bits, other_index, _WORDS)
    return builder.and_(builder.load(left, align=8), builder.load(right, align=8))


def _to_floats(builder: Any, words: Any) -> Any:
    """Of small whole numbers. Without AVX-512, LLVM would convert the lanes one at a time."""
    whole = _floats(_WHOLE)
    return builder.fsub(builder.bitcast(builder.or_(words, builder.bitcast(whole, _WORDS)), _FLOATS), whole)


def _ones(builder: Any, words: Any) -> Any:
    popcount = cgutils.get_or_insert_function(builder.module, ir.FunctionType(_WORDS, [_WORDS]), "llvm.ctpop.v8i64")
    return _to_floats(builder, builder.call(popcount, [words]))


@_operation(_lanes)
def splat(builder: Any, value: Any) -> Any:
    """The float `value` in every lane."""
    return _widen(builder, value)


@_operation(_lanes)
def load(builder: Any, array: Any, index: Any) -> Any:
    """array.flat[index : index + 8]"""
    return builder.load(_at(builder, array, index, _FLOATS), align=8)


@_operation(types.none)
def store(builder: Any, array: Any, index: Any, value: Any) -> None:
    """array.flat[index : index + 8] = value"""
    builder.store(value, _at(builder, array, index, _FLOATS), align=8)


@_operation(types.float64)
def total(builder: Any, value: Any) -> Any:
    """The sum of the lanes."""
    return _fold(builder, value, builder.fadd)


@_operation(types.float64)
def smallest(builder: Any, value: Any) -> Any:
    """The least of the lanes."""
    return _fold(builder, value, lambda left, right: _choose(builder, "<", left, right))


@_operation(types.float64)
def largest(builder: Any, value: Any) -> Any:
    """The greatest of the lanes."""
    return _fold(builder, value, lambda left, right: _choose(builder, ">", left, right))


@_operation(_lanes)
def equal(builder: Any, value: Any, other: Any) -> Any:
    """1 in each lane that equals `other`, else 0."""
    return builder.select(builder.fcmp_ordered("==", value, _widen(builder, other)), _floats(1.0), _floats(0.0))


@_operation(_lanes)
def at_most(builder: Any, value: Any, ceiling: Any) -> Any:
    """Each lane, lowered to `ceiling` if it is higher."""
    return _choose(builder, "<", value, _widen(builder, ceiling))


@_operation(types.none)
def transpose(builder: Any, source: Any, index: Any, stride: Any, out: Any, out_index: Any, out_stride: Any) -> None:
    """Turn a block of eight by eight about its diagonal. Its rows lie `stride` apart in `source`."""

    def row(array: Any, start: Any, step: Any, number: int) -> Any:
        return _at(builder, array, builder.add(start, builder.mul(step, step.type(number))), _FLOATS)

    rows = [builder.load(row(source, index, stride, number), align=8) for number in range(LANES)]
    for distance in (1, 2, 4):
        for upper in (number for number in range(LANES) if not number & distance):
            first = [lane + LANES - distance if lane & distance else lane for lane in range(LANES)]
            rows[upper], rows[upper + distance] = (
                builder.shuffle_vector(rows[upper], rows[upper + distance], ir.Constant(_ORDER, order))
                for order in (first, [lane + distance for lane in first])
            )
    for number, value in enumerate(rows):
        builder.store(value, row(out, out_index, out_stride, number), align=8)


@_operation(_lanes)
def at_least(builder: Any, value: Any, floor: Any) -> Any:
    """Each lane, raised to `floor` if it is lower."""
    return _choose(builder, ">", value, _widen(builder, floor))


@_operation(_lanes)
def binary_exponent(builder: Any, value: Any) -> Any:
    """floor(log2(value)), for positive lanes."""
    biased = builder.lshr(builder.bitcast(value, _WORDS), _words(_MANTISSA_BITS))
    return builder.fsub(_to_floats(builder, biased), _floats(1023.0))


@_operation(_lanes)
def power_of_two(builder: Any, exponent: Any) -> Any:
    """2 ** exponent, for whole lanes from −1022 to 1023."""
    biased = builder.bitcast(builder.fadd(exponent, _floats(_WHOLE + 1023)), _WORDS)
    return builder.bitcast(builder.shl(biased, _words(_MANTISSA_BITS)), _FLOATS)


@_operation(_lanes)
def count_common(builder: Any, bits: Any, index: Any, other_bits: Any, other_index: Any) -> Any:
    """For eight words of each of two bitsets, how many bits both have set."""
    return _ones(builder, _common(builder, bits, index, other_bits, other_index))


@_operation(_lanes)
def keep_common(builder: Any, out: Any, out_index: Any, *operands: Any) -> Any:
    """Write to `out` the bits that eight words of two bitsets have in common. Gives 1 where there are any, else 0."""
    common = _common(builder, *operands)
    builder.store(common, _at(builder, out, out_index, _WORDS), align=8)
    return builder.select(builder.icmp_unsigned("!=", common, _words(0)), _floats(1.0), _floats(0.0))


def _define(instruction: str, *operators: Callable[[Any, Any], Any]) -> None:
    @_operation(_lanes)
    def apply(builder: Any, left: Any, right: Any) -> Any:
        return getattr(builder, instruction)(_widen(builder, left), _widen(builder, right))

    def choose(left, right):  # type: ignore[no-untyped-def]  # numba compares this signature with the lambda's
        if _lanes in (left, right) and {left, right} <= {_lanes, types.float64}:
            return lambda left, right: apply(left, right)
        return None

    for each in operators:
        overload(each)(choose)


_define("fadd", operator.add, operator.iadd)
_define("fsub", operator.sub, operator.isub)
_define("fmul", operator.mul, operator.imul)
_define("fdiv", operator.truediv)


def padded(count: int) -> int:
    """Rounded up to whole lanes."""
    return -(-count // LANES) * LANES
