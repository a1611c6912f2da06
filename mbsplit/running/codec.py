"""Typed values as JSON or MessagePack, and back exactly: every bit of a float, and the order of a dict.

A dict is a list of pairs, so its keys can be tuples. An array is its dtype, its shape and its bytes.
Reading follows a type hint, so a document can never name a class, and nothing in it is run.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields, is_dataclass
from functools import cache
from types import GenericAlias, ModuleType, NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

import msgspec
import numpy as np

_hints = cache(get_type_hints)


@dataclass
class _Array:
    dtype: str
    shape: tuple[int, ...]
    content: bytes


def encode(value: object, form: ModuleType = msgspec.json) -> bytes:
    return form.encode(_plain(value))


def decode(content: bytes, hint: Any, form: ModuleType = msgspec.json) -> Any:
    """Raises ValueError if `content` is not a whole value of that type."""
    try:
        return _typed(form.decode(content), hint)
    except (msgspec.MsgspecError, TypeError, KeyError) as error:
        raise ValueError(f"not a {hint}: {error}") from error


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return _Array(value.dtype.str, value.shape, value.tobytes())
    if isinstance(value, np.generic):
        return _plain(value.item())
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if isinstance(value, dict):
        return [[_plain(key), _plain(item)] for key, item in value.items()]
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, set | frozenset):
        return [_plain(item) for item in sorted(value)]
    if is_dataclass(value):
        return {each.name: _plain(getattr(value, each.name)) for each in fields(value) if each.init}
    return value


def _typed(plain: Any, hint: Any) -> Any:
    hint = getattr(hint, "__value__", hint)  # Sees through a type alias.
    kind, parts = get_origin(hint) or hint, get_args(hint)
    if kind in (Union, UnionType):
        present, *others = (part for part in parts if part is not NoneType)
        if others:
            return msgspec.convert(plain, hint)
        return None if plain is None else _typed(plain, present)
    if kind is np.ndarray:
        array = msgspec.convert(plain, _Array)
        return np.frombuffer(array.content, array.dtype).reshape(array.shape).copy()
    if kind is float:
        return float(plain)
    if kind is dict:
        return {_typed(key, parts[0]): _typed(item, parts[1]) for key, item in plain}
    if kind is tuple and ... not in parts:
        return tuple(_typed(item, part) for item, part in zip(plain, parts, strict=True))
    if kind in (list, tuple, set, frozenset, Sequence):
        items = [_typed(item, parts[0]) for item in plain]
        return items if kind is Sequence else kind(items)
    if isinstance(kind, type) and is_dataclass(kind):
        given = [each.name for each in fields(kind) if each.init]
        return kind(**{name: _typed(plain[name], _hints(kind)[name]) for name in given})
    if hasattr(kind, "_fields"):  # A named tuple.
        return kind(*_typed(plain, GenericAlias(tuple, tuple(_hints(kind).values()))))
    return msgspec.convert(plain, hint)
