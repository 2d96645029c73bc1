"""Where NumPy puts the axes of an operand of lower rank, if not where broadcasting would.

Each rule gives a place among `rank` axes for each of the operand's `ndim`, or `None` to broadcast.
"""

from collections.abc import Callable
from typing import Any

from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

Places = list[int] | None


def of_weights(ndim: int, rank: int, axis: Any) -> Places:
    """Weights with an axis for each reduced one lie along those, in the order given."""
    if axis is None or ndim >= rank:
        return None
    axes = normalize_axis_tuple(axis, rank)
    return list(axes) if len(axes) == ndim else None


def of_vectors(ndim: int, rank: int, axis: Any) -> Places:
    """`vecdot` counts an axis from the front in each operand. The other axes broadcast."""
    if ndim >= rank or not hasattr(axis, "__index__") or axis < 0:
        return None
    axis = normalize_axis_index(axis, ndim)
    places = [place for place in range(rank) if place != axis][rank - ndim :]
    return [*places[:axis], axis, *places[axis:]]


def lined_up(rule: Callable[[int, int, Any], Places], x: Any, rank: int, axis: Any) -> Any:
    """A lazy or traced array with its axes in their places."""
    places = rule(x.ndim, rank, axis)
    if places is None or places == list(range(rank - x.ndim, rank)):
        return x
    ordered = x.transpose(sorted(range(x.ndim), key=places.__getitem__))
    return ordered[tuple(slice(None) if n in places else None for n in range(min(places), rank))]
