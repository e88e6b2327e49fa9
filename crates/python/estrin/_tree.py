"""Nested tuples, lists and dicts, taken apart into their leaves and put together again."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

# `None` for a leaf. Otherwise the container's type, a dict's keys, and the form of each item.
Form = tuple[type, tuple[Any, ...], tuple[Any, ...]] | None


def flatten(
    tree: Any, kinds: tuple[type, ...] = (tuple, list, dict), longest: float = math.inf
) -> tuple[list[Any], Form]:
    """Opens the containers of `kinds` that are no longer than `longest`, and named tuples."""
    leaves: list[Any] = []
    return leaves, _visit(tree, leaves, kinds, math.inf, longest)


def _visit(
    item: Any, leaves: list[Any], kinds: tuple[type, ...], longest: float, longest_inside: float
) -> Form:
    """It is no closure, since a recursive one would keep the leaves until the next collection."""
    kind = type(item)
    is_container = kind in kinds or (issubclass(kind, tuple) and hasattr(kind, "_make"))
    if not is_container or len(item) > longest:
        leaves.append(item)
        return None
    keys, items = (tuple(item), item.values()) if kind is dict else ((), item)
    forms = [_visit(it, leaves, kinds, longest_inside, longest_inside) for it in items]
    return kind, keys, tuple(forms)


def rebuild(form: Form, leaves: Iterable[Any]) -> Any:
    return _rebuild(form, iter(leaves))


def _rebuild(form: Form, leaves: Iterator[Any]) -> Any:
    if form is None:
        return next(leaves)
    kind, keys, forms = form
    items = [_rebuild(it, leaves) for it in forms]
    return dict(zip(keys, items)) if kind is dict else getattr(kind, "_make", kind)(items)
