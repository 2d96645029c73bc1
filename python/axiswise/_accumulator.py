"""Reductions whose elements arrive in chunks."""

from _thread import allocate_lock
from collections.abc import Sequence
from typing import Any, NamedTuple

from . import _native


class Plan(NamedTuple):
    """A reduction's options. Its methods work on states, which are plain `uint64` arrays."""

    reduction: str
    chunk_dtype: Any
    axis: Any
    dtype: Any
    ddof: Any
    keepdims: bool
    initial: Any

    def state_of(self, chunk: Any, where: Any = True) -> Any:
        return _native._accumulate(*self, chunk, where)

    def merged(self, states: Sequence[Any]) -> Any:
        return _native._accumulate(*self, states=states)

    def result(self, states: Sequence[Any]) -> Any:
        return _native._accumulate(*self, states=states, finish=True)


class Accumulator:
    """Reduces data that is larger than memory, to the error bounds of one call.

    `reduction` names one that gives no index, and `chunk_dtype` is the dtype of every chunk. The
    chunks are cut along `axis`, and agree on the other axes. Any threads may feed one accumulator,
    and it can be pickled for another process with the same version of axiswise.

    >>> first, second = (axiswise.Accumulator("var", np.float32) for _ in range(2))
    >>> first.update(np.float32([1e6, 1e6 + 1]))
    >>> second.update(np.float32([1e6 + 2]))
    >>> first.merge(second)
    >>> first.finish()
    np.float32(0.6666667)
    """

    def __init__(
        self,
        reduction: str,
        chunk_dtype: Any,
        axis: int | Sequence[int] | None = None,
        *,
        dtype: Any = None,
        ddof: float = 0,
        keepdims: bool = False,
        initial: Any = None,
    ) -> None:
        self._plan = Plan(reduction, chunk_dtype, axis, dtype, ddof, keepdims, initial)
        # With nothing to merge, this only checks the options.
        self._state = self._plan.merged(())
        self._lock = allocate_lock()

    def update(self, chunk: Any, *, where: Any = True) -> None:
        """Takes in the elements of a chunk that `where` selects. It may be any library's array."""
        self._absorb(self._plan.state_of(chunk, where))

    def merge(self, other: "Accumulator") -> None:
        """Takes in everything that another accumulator with the same options has seen."""
        if other._plan != self._plan:
            raise ValueError(
                f"cannot merge {other._plan} into {self._plan}; make the options agree"
            )
        if other._state is not None:
            self._absorb(other._state)

    def finish(self) -> Any:
        """The results so far, as a NumPy array or scalar. More chunks may follow."""
        return self._plan.result(() if self._state is None else [self._state])

    def _absorb(self, state: Any) -> None:
        with self._lock:
            self._state = state if self._state is None else self._plan.merged([self._state, state])

    def __getstate__(self) -> tuple[str, Plan, Any]:
        return _native.__version__, self._plan, self._state

    def __setstate__(self, saved: tuple[str, Plan, Any]) -> None:
        version, self._plan, self._state = saved
        if version != _native.__version__:
            raise ValueError(f"the accumulator is from axiswise {version}; finish it with that")
        self._lock = allocate_lock()
