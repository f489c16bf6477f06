"""Renumbers the fields whose annotations say what they refer to, such as palette values.

A number that was saved, or sent, may stand for something that has another number here. An
annotation such as `list[Annotated[int, Refers("CellValue")]]` says where such numbers are.
"""

import builtins
import copy
import inspect
import sys
import typing
from collections import deque
from collections.abc import Callable, Mapping
from types import UnionType
from typing import Annotated, Any, get_args, get_origin

import numpy as np
from numpy.typing import NDArray

from ._fields import Numeric, Refers

Rule = Callable[[Any], Any]
_COLLECTIONS = (list, tuple, set, frozenset)


class _Names(dict[str, Any]):
    """What a quoted annotation can see. A name that is local, or only for type checkers, is Any."""

    def __init__(self, module: str, mark: Refers) -> None:
        super().__init__({mark.name: Annotated[int, mark]})
        self.update(vars(builtins) | getattr(sys.modules.get(module), "__dict__", {}))

    def __missing__(self, name: str) -> Any:
        return Any


class FieldMapping:
    """Passes the numbers that have one mark through `convert`, which takes and returns int64s.

    It changes nothing in place. It looks into collections, dictionaries and arrays, but not into
    other objects: each of those is mapped by its own class's annotations, as it is decoded.
    """

    def __init__(
        self, mark: Refers, convert: Callable[[NDArray[np.int64]], NDArray[np.int64]]
    ) -> None:
        self.changed = False  # whether any number has been given another
        self._mark, self._convert = mark, convert
        self._rules: dict[type, dict[str, Rule]] = {}
        self._arrays: dict[int, tuple[Any, Any]] = {}  # so that a shared array stays shared
        self._numbers: dict[int, int] = {}
        self._open: set[int] = set()  # the aliases that are being read, which may name themselves

    def fields(self, cls: type, values: dict[str, Any]) -> dict[str, Any]:
        """Map a class's fields by name. Each is one value, or a numeric column of many."""
        rules = self._rules_of(cls)
        if not rules:
            return values
        return values | {name: rule(values[name]) for name, rule in rules.items() if name in values}

    def marked_fields(self, cls: type) -> set[str]:
        """Return the names of the fields that can hold a number with this mark."""
        return set(self._rules_of(cls))

    def forget_numbers(self) -> None:
        """Ask `convert` afresh from now on, as its answers have changed."""
        self._arrays.clear()
        self._numbers.clear()

    def instance(self, value: Any) -> Any:
        """Return an object with its fields mapped: a shallow copy, if it has such fields."""
        rules = self._rules_of(type(value))
        held = {name: getattr(value, name) for name in rules if hasattr(value, name)}
        if not held:
            return value
        mapped = self.fields(type(value), held)
        if isinstance(value, tuple) and hasattr(value, "_replace"):
            return value._replace(**mapped)
        value = copy.copy(value)
        for name, field in mapped.items():
            object.__setattr__(value, name, field)
        return value

    def _rules_of(self, cls: type) -> dict[str, Rule]:
        if cls not in self._rules:
            self._rules[cls] = {}  # for a TypedDict that names itself
            found: dict[str, Rule | None] = {}
            for base in reversed(cls.__mro__):
                known = vars(base).get("__field_types__", {})  # a component's, resolved in place
                for name, annotation in _annotations(base).items():
                    if known.get(name, object) is not object:
                        annotation = known[name]
                    found[name] = self._rule(annotation, base.__module__)
            self._rules[cls] = {name: rule for name, rule in found.items() if rule}
        return self._rules[cls]

    def _rule(self, annotation: Any, module: str) -> Rule | None:
        """Return what maps a value of this type, or None if it can hold no marked number."""
        if (meaning := self._meaning(annotation, module)) is not annotation:
            return self._alias_rule(annotation, meaning, module)
        origin, arguments = get_origin(annotation), get_args(annotation)
        if origin is Annotated:
            if not any(isinstance(note, Refers) and note == self._mark for note in arguments):
                return self._rule(arguments[0], module)
            shaped = any(isinstance(note, Numeric) for note in arguments)
            return self._nested if shaped else self._marked
        if typing.is_typeddict(annotation):
            return lambda value: self.fields(annotation, value) if type(value) is dict else value
        if origin in (typing.Literal, typing.ClassVar):
            return None
        rules = [self._rule(each, module) for each in arguments if each is not Ellipsis]
        if not any(rules):
            return None
        each = [rule or _same for rule in rules]
        if origin in (typing.Union, UnionType):
            return _first_that_applies(each)
        if origin is tuple and Ellipsis not in arguments:
            return _by_position(each)
        if isinstance(origin, type) and issubclass(origin, Mapping):
            return _by_item(each[0], each[1] if len(each) > 1 else _same)
        if origin is np.ndarray:
            return self._nested
        if origin is np.dtype or not isinstance(origin, type):  # such as Final or NotRequired
            return each[0]
        return _by_element(each[0])

    def _meaning(self, annotation: Any, module: str) -> Any:
        """See through quotes, `NewType` and the `type` statement."""
        text = getattr(annotation, "__forward_arg__", annotation)
        if isinstance(text, str):
            try:  # source code, never file data
                return eval(text, {}, _Names(module, self._mark))
            except (AttributeError, TypeError, SyntaxError):
                return Annotated[int, self._mark] if text.endswith(self._mark.name) else Any
        if isinstance(annotation, typing.NewType):
            return annotation.__supertype__
        if type(annotation).__name__ == "TypeAliasType":
            return annotation.__value__
        if type(origin := get_origin(annotation)).__name__ == "TypeAliasType":
            return origin.__value__[get_args(annotation)]
        return annotation

    def _alias_rule(self, alias: Any, meaning: Any, module: str) -> Rule | None:
        """An alias that names itself is followed further only when a value goes that deep."""
        if id(meaning) in self._open:
            return lambda value: (self._rule(alias, module) or _same)(value)
        self._open.add(id(meaning))
        try:
            return self._rule(meaning, module)
        finally:
            self._open.remove(id(meaning))

    def _marked(self, value: Any) -> Any:
        if type(value) is int:
            if value not in self._numbers:
                fits = abs(value) < 2**63
                self._numbers[value] = self._array(np.array([value])).item() if fits else value
            return self._numbers[value]
        if isinstance(value, np.integer):
            return self._array(np.array([value]))[0]
        if isinstance(value, np.ndarray) and value.dtype.kind in "iu":
            if id(value) not in self._arrays:
                self._arrays[id(value)] = value, self._array(value)
            return self._arrays[id(value)][1]
        return value

    def _nested(self, value: Any) -> Any:
        """An object's field is not converted, so lists may stand where an array is annotated."""
        if type(value) in _COLLECTIONS:
            return type(value)(map(self._nested, value))
        return self._marked(value)

    def _array(self, array: NDArray[Any]) -> NDArray[Any]:
        numbers = array.astype(np.int64)
        converted = np.asarray(self._convert(numbers))
        if np.array_equal(converted, numbers):
            return array
        self.changed = True
        result = converted.astype(array.dtype)
        if not np.array_equal(result, converted):
            raise ValueError(
                f"a {self._mark.name} is now {converted.max()}, which {array.dtype} cannot hold"
            )
        result.flags.writeable = array.flags.writeable
        return result


def _annotations(cls: type) -> dict[str, Any]:
    if sys.version_info >= (3, 14):
        from annotationlib import Format, ForwardRef, get_annotations

        found = get_annotations(cls, format=Format.FORWARDREF)
        texts = get_annotations(cls, format=Format.STRING)
        return {name: texts[name] if type(it) is ForwardRef else it for name, it in found.items()}
    return inspect.get_annotations(cls)


def _same(value: Any) -> Any:
    return value


def _first_that_applies(rules: list[Rule]) -> Rule:
    """A rule returns the very value that it was given if that is not of its shape."""

    def apply(value: Any) -> Any:
        for rule in rules:
            if (mapped := rule(value)) is not value:
                return mapped
        return value

    return apply


def _by_position(rules: list[Rule]) -> Rule:
    def apply(value: Any) -> Any:
        if type(value) not in (tuple, list) or len(value) != len(rules):
            return value
        return type(value)(rule(item) for rule, item in zip(rules, value, strict=True))

    return apply


def _by_item(keys: Rule, values: Rule) -> Rule:
    def apply(value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        mapped = copy.copy(value)  # a codec may have made a Counter or a defaultdict
        mapped.clear()
        for key, item in value.items():
            mapped[keys(key)] = values(item)
        return mapped

    return apply


def _by_element(rule: Rule) -> Rule:
    def apply(value: Any) -> Any:
        if isinstance(value, deque):
            return deque(map(rule, value), value.maxlen)
        if isinstance(value, np.ndarray):
            return rule(value)
        return type(value)(map(rule, value)) if type(value) in _COLLECTIONS else value

    return apply
