"""Passing kernel state by reference.

numba copies a named tuple, seven words for each array in it, into every call. `by_reference` gives a
stand-in with the same fields that is passed as one pointer. It must not outlive the kernel that made it.

State can also be `Pinned` at an address for as long as Python holds it, and a subroutine can be called through its own
address. The caller is then compiled without a copy of the subroutine, and need not know the type of its state.
"""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

import numpy as np
from numba import typeof, types
from numba.core import cgutils
from numba.core.imputils import impl_ret_borrowed
from numba.core.typing.templates import AttributeTemplate
from numba.extending import infer_getattr, intrinsic, lower_getattr_generic, models, register_model

State = TypeVar("State")

_PINNED_WORDS = 2048
_ARGUMENTS = (types.int64, types.int64, types.uint64, types.float64, types.float64)
_addresses: dict[Any, int] = {}


class _Reference(types.Type):
    def __init__(self, target: Any) -> None:
        self.target = target
        super().__init__(name=f"Reference({target})")

    @property
    def mangling_args(self) -> tuple[str, tuple[()]]:
        return f"Reference{self.target.instance_class.__name__}", ()

    def field(self, name: str) -> Any:
        kind = self.target[self.target.fields.index(name)]
        return _Reference(kind) if isinstance(kind, types.BaseNamedTuple) else kind


@register_model(_Reference)
class _ReferenceModel(models.PrimitiveModel):
    def __init__(self, manager: Any, reference: _Reference) -> None:
        super().__init__(manager, reference, manager.lookup(reference.target).get_value_type().as_pointer())


@infer_getattr
class _Fields(AttributeTemplate):
    key = _Reference

    def generic_resolve(self, reference: _Reference, name: str) -> Any:
        return reference.field(name) if name in reference.target.fields else None


@lower_getattr_generic(_Reference)
def _read_field(context: Any, builder: Any, reference: _Reference, pointer: Any, name: str) -> Any:
    field = cgutils.gep_inbounds(builder, pointer, 0, reference.target.fields.index(name))
    kind = reference.field(name)
    return field if isinstance(kind, _Reference) else impl_ret_borrowed(context, builder, kind, builder.load(field))


@intrinsic
def by_reference(_: Any, state: Any) -> Any:
    """Call this on an argument of an `inner_kernel`: its caller keeps the arrays alive."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return cgutils.alloca_once_value(builder, values[0])

    return _Reference(state)(state), generate


class Pinned(Generic[State]):
    """A named tuple of arrays, laid out at `address` as kernels expect it.

    `pin` is a kernel that calls `store_state`. It is defined beside the tuple, so that it is compiled anew with it.
    """

    def __init__(self, state: State, pin: Callable[[Any, State], None]) -> None:
        self.state, self._memory = state, np.empty(_PINNED_WORDS, np.uint64)
        pin(self._memory, state)
        self.address: int = self._memory.ctypes.data


@intrinsic
def store_state(_: Any, memory: Any, state: Any) -> Any:
    """See `Pinned`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        assert context.get_abi_sizeof(values[1].type) <= 8 * _PINNED_WORDS
        start = context.make_array(memory)(context, builder, values[0]).data
        builder.store(values[1], builder.bitcast(start, values[1].type.as_pointer()))
        return context.get_dummy_value()

    return types.none(memory, state), generate


def reader_like(example: Any) -> Any:
    """An intrinsic that gives a reference to the state that is pinned at an address, if it is of `example`'s type."""
    reference = _Reference(typeof(example))

    @intrinsic
    def state_at(_: Any, address: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return builder.inttoptr(values[0], context.get_value_type(reference))

        return reference(types.int64), generate

    return state_at


def address_of(subroutine: Any, example: Any) -> int:
    """Where `call` finds a subroutine of (state like `example`, int, int, uint64, float, float) that gives a float."""
    if subroutine not in _addresses:
        signature = (_Reference(typeof(example)), *_ARGUMENTS)
        subroutine.compile(signature)
        compiled = subroutine.overloads[signature]
        assert compiled.signature.return_type == types.float64
        _addresses[subroutine] = compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)
    return _addresses[subroutine]


@intrinsic
def call(_: Any, address: Any, state: Any, job: Any, size: Any, key: Any, first: Any, second: Any) -> Any:
    """Call the subroutine at `address`. `state` is a reference, or the address of a pinned state."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kinds, convention = (types.voidptr, *_ARGUMENTS), context.call_conv
        function = builder.inttoptr(values[0], convention.get_function_type(types.float64, kinds).as_pointer())
        cast = builder.bitcast if isinstance(state, _Reference) else builder.inttoptr
        arguments = [cast(values[1], cgutils.voidptr_t), *values[2:]]
        status, result = convention.call_function(builder, function, types.float64, kinds, arguments)
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return result

    return types.float64(types.int64, state if isinstance(state, _Reference) else types.int64, *_ARGUMENTS), generate
