"""Trees that describe the structure of data, and carry filters to its parts."""

import copy
import textwrap
from collections.abc import Iterator, Mapping, Sequence, Set, Sized
from contextlib import contextmanager
from typing import Any, ClassVar, Self

import numpy as np
from numpy.random import Generator

from boldproof.errors import InputError
from boldproof.injection.filter import Filter
from boldproof.types import AnyArray

DATA_KINDS = {
    "array": "an Array",
    "labels": "an Array of labels",
    "picture": "pictures in an Array",
    "text": "text in an Array",
    "tuple": "a Tuple",
    "scan": "an fMRI Run",
}


class Node:
    """A part of the data."""

    children: tuple["Node", ...] = ()
    filters: tuple[Filter, ...] = ()
    path = ""

    def generate_error(
        self, data: Any, parameters: Mapping[str, Any] | None = None, *, seed: int = 0
    ) -> Any:
        """A corrupted copy of `data`, with filters' named parameters taken from `parameters`.

        Every filter has its own stream of random numbers, so that one seed gives the same noise
        whatever the parameters are.
        """
        return self.bind(parameters or {}).corrupt(data, np.random.default_rng(seed))

    def bind(self, parameters: Mapping[str, Any], parent: str = "") -> Self:
        """A copy whose filters hold checked values, and whose nodes know their place."""
        bound = copy.copy(self)
        bound.path = parent + type(self).__name__
        bound.children = tuple(
            child.bind(parameters, bound.path + (f"[{i}] > " if len(self.children) > 1 else " > "))
            for i, child in enumerate(self.children)
        )
        filters = []
        for source in self.filters:
            with bound.naming(source):
                filters.append(source.bind(parameters))
        bound.filters = tuple(filters)
        return bound

    def corrupt(self, data: Any, rng: Generator) -> Any:
        raise NotImplementedError

    def corrupt_each(self, items: AnyArray, rng: Generator) -> AnyArray:
        """`corrupt` for every item along the first axis, at once."""
        raise NotImplementedError

    @property
    def is_array(self) -> bool:
        """Whether this part of the data can be one array."""
        return False

    def walk(self) -> Iterator[Filter]:
        """Every filter at or below this node."""
        parts: tuple[Filter | Node, ...] = (*self.filters, *self.children)
        for part in parts:
            yield from part.walk()

    @contextmanager
    def naming(self, source: Filter) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise type(error)(f"{self.path} > {type(source).__name__}: {error}") from None

    def mismatch(self, expected: str, data: Any) -> InputError:
        size = f" of length {len(data)}" if isinstance(data, tuple | list) else ""
        size = f" of shape {data.shape}" if isinstance(data, np.ndarray) else size
        return InputError(
            f"{self.path} expects {expected}, but got {type(data).__name__}{size}. "
            "Change the tree to match the data."
        )

    def __repr__(self) -> str:
        parts = (textwrap.indent(repr(part), "  ") for part in (*self.filters, *self.children))
        return "\n".join([type(self).__name__, *parts])


class Leaf(Node):
    """A part of the data to which filters are applied, in order."""

    accepts: ClassVar[set[str]]

    def __init__(self, *filters: Filter) -> None:
        for source in filters:
            self.add_filter(source)

    def add_filter(self, source: Filter) -> Self:
        """Apply `source` after the filters that are already here."""
        node = type(self).__name__
        if not isinstance(source, Filter):
            raise InputError(f"{node} takes filters, such as Missing(0.1), but got {source!r}.")
        if self.accepts.isdisjoint(source.takes):
            kind = DATA_KINDS[source.takes[0]]
            raise InputError(f"{type(source).__name__} works on {kind}, not on this {node}.")
        self.filters = (*self.filters, source)
        return self

    def streams(self, rng: Generator) -> Iterator[tuple[Filter, Generator]]:
        return zip(self.filters, rng.spawn(len(self.filters)), strict=True)


class Array(Leaf):
    """An array or list of any dimension, a number or a text."""

    accepts: ClassVar[set[str]] = {"array", "labels", "picture", "text"}

    @property
    def is_array(self) -> bool:
        return True

    def corrupt(self, data: Any, rng: Generator) -> Any:
        if isinstance(data, Mapping | Set):
            raise self.mismatch("an array, a list, a number or a text", data)
        try:
            array = _as_array(data)
        except ValueError:
            raise self.mismatch("rows of one length (a Series takes others)", data) from None
        result = self.corrupt_each(array[np.newaxis], rng)[0]
        is_plain = not isinstance(data, np.ndarray | np.generic) and isinstance(result, np.generic)
        return result.item() if is_plain else result

    def corrupt_each(self, items: AnyArray, rng: Generator) -> AnyArray:
        items = np.array(items, order="C")
        for source, stream in self.streams(rng):
            with self.naming(source):
                items = source.apply_each(items, stream)
        return items


class Tuple(Leaf):
    """A tuple that filters take as a whole, such as a sound's (rate, samples)."""

    accepts: ClassVar[set[str]] = {"tuple"}

    def corrupt(self, data: Any, rng: Generator) -> tuple[Any, ...]:
        if not isinstance(data, tuple):
            raise self.mismatch("a tuple", data)
        data = copy.deepcopy(data)
        for source, stream in self.streams(rng):
            with self.naming(source):
                data = source.checked(source.apply(data, stream))
        return data


class Series(Node):
    """The first axis of an array, or a list: `child` describes each item, and errors in one item
    are independent of those in the next."""

    def __init__(self, child: Node) -> None:
        self.children = _nodes(self, [child])

    @property
    def is_array(self) -> bool:
        return self.children[0].is_array

    def corrupt(self, data: Any, rng: Generator) -> Any:
        (child,) = self.children
        if not isinstance(data, list | tuple):
            items = np.asarray(data)
            if items.ndim == 0:
                raise self.mismatch("an array or a list", data)
            if child.is_array and not _is_ragged(items):
                return child.corrupt_each(items, rng)
            return np.fromiter(self._one_by_one(items, rng), object, len(items))

        stacked = _stack(data) if child.is_array else None
        done = self._one_by_one(data, rng) if stacked is None else child.corrupt_each(stacked, rng)
        is_plain = stacked is not None and not isinstance(data[0], np.ndarray)
        results = np.asarray(done).tolist() if is_plain else list(done)
        return tuple(results) if isinstance(data, tuple) else results

    def corrupt_each(self, items: AnyArray, rng: Generator) -> AnyArray:
        if items.ndim < 2:
            raise InputError(
                f"{self.path} expects one more axis than the data has. Remove a Series."
            )
        outer, inner, *rest = items.shape
        done = self.children[0].corrupt_each(items.reshape(outer * inner, *rest), rng)
        return done.reshape(outer, inner, *done.shape[1:])

    def _one_by_one(self, items: Any, rng: Generator) -> list[Any]:
        return list(map(self.children[0].corrupt, items, rng.spawn(len(items))))


class TupleSeries(Node):
    """A tuple of equally long members, such as (X, y), with one child for each member."""

    def __init__(self, children: Sequence[Node]) -> None:
        self.children = _nodes(self, children)

    def corrupt(self, data: Any, rng: Generator) -> tuple[Any, ...]:
        if not isinstance(data, tuple | list) or len(data) != len(self.children):
            raise self.mismatch(f"a tuple of {len(self.children)} members", data)
        lengths = [
            len(member) if isinstance(member, Sized) and getattr(member, "ndim", 1) > 0 else None
            for child, member in zip(self.children, data, strict=True)
            if isinstance(child, Array | Series)
        ]
        if len(set(lengths)) > 1:
            raise InputError(
                f"{self.path} expects members of one length, but their lengths are {lengths}. "
                "Use a Tuple for members that do not share their first axis."
            )
        parts = zip(self.children, data, rng.spawn(len(data)), strict=True)
        return tuple(child.corrupt(member, stream) for child, member, stream in parts)


def _nodes(parent: Node, children: Any) -> tuple[Node, ...]:
    if not isinstance(children, Sequence) or not all(isinstance(c, Node) for c in children):
        raise InputError(
            f"{type(parent).__name__} takes nodes, as in Series(Array(filter)) or "
            f"TupleSeries([Array(filter), Array()]), but got {children!r}."
        )
    return tuple(children)


def over_pair(tree: Node) -> Node:
    """The tree of (X, y), given either that or the tree of X alone."""
    return tree if isinstance(tree, TupleSeries | Tuple) else TupleSeries([tree, Array()])


def _as_array(data: Any) -> AnyArray:
    """As NumPy makes it, except that numbers among text stay numbers."""
    array = np.asarray(data)
    if array.dtype.kind == "U" and isinstance(data, list | tuple):
        boxed = np.asarray(data, object)
        return array if set(map(type, boxed.flat)) <= {str, np.str_} else boxed
    return array


def _is_ragged(items: AnyArray) -> bool:
    return items.dtype == object and any(isinstance(i, np.ndarray | list) for i in items.flat)


def _stack(items: Sequence[Any]) -> AnyArray | None:
    """One array of the items, if that changes neither their shapes nor their types."""
    if len({getattr(item, "dtype", type(item)) for item in items}) != 1:
        return None
    try:
        return _as_array(items)
    except ValueError:
        return None
