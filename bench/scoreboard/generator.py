"""Draws cases from a seed: a sparse crossing of operation, size, shape, axes, layout, dtype."""

from collections.abc import Container, Iterable
from dataclasses import replace
from math import sqrt
from random import Random

from .cases import FIXED, FLOATS, INTEGERS, SIZES, Case, Operand, Shape
from .operations import AXES, OPERATIONS, PAIR, Operation, result_dtype

CASES_PER_SIZE = {"reduce": 18, "elementwise": 18, "scan": 10, "select": 6, "fused": 8}
OTHER_DTYPES = ("f64", "bf16", "f16", "fp8", "u8", "i32", "i64", "bool", "complex64")
# Row-major comes up most: it is what users have, and where the peers are at their best.
LAYOUTS = (
    *["row-major"] * 3,
    *("transposed", "every-second", "reversed", "broadcast", "one-transposed"),
)
MATRICES = ("square", "tall", "wide", "rows")
FORMS = (*MATRICES, "nchw", "tokens")


class Deck:
    """Deals shuffled cards, so that a few draws cover them all as evenly as the rules allow."""

    def __init__(self, rng: Random, cards: Iterable[str]) -> None:
        self.rng = rng
        self.cards = list(cards)
        self.left: list[str] = []

    def deal(self, allowed: Container[str] | None = None) -> str:
        playable = [card for card in self.cards if allowed is None or card in allowed]
        if not any(card in playable for card in self.left):
            self.left += self.rng.sample(playable, len(playable))
        card = next(card for card in self.left if card in playable)
        self.left.remove(card)
        return card


def generate(family: str, seed: int, interface: str = "python") -> list[Case]:
    """The family's cases, the same for every interface that can express them."""
    dealer = _Dealer(family, Random(f"{family} {seed}"))
    cases: dict[str, Case] = {}
    for size in SIZES:
        for index in range(CASES_PER_SIZE[family]):
            op = dealer.ops.deal()
            while (case := dealer.case(op, size, f32=index % 2 == 0)).name in cases:
                pass
            cases[case.name] = case
    if interface == "c":
        return [_in_hodu_dtypes(case) for case in cases.values() if _in_hodu_abi(case)]
    return [*cases.values(), *_fixed_cases(family, interface)]


class _Dealer:
    def __init__(self, family: str, rng: Random) -> None:
        self.family = family
        self.rng = rng
        self.ops = Deck(rng, OPERATIONS[family])
        self.dtypes = Deck(rng, OTHER_DTYPES)
        self.forms = Deck(rng, FORMS)
        self.axes = Deck(rng, AXES)
        self.layouts = Deck(rng, LAYOUTS)

    def case(self, op: str, size: str, f32: bool) -> Case:
        rng, operation = self.rng, OPERATIONS[self.family][op]
        dtype = "f32" if f32 else self._dtype(operation.dtypes)

        forms = set(MATRICES if op == "outer" else FORMS)
        if size == "64":
            forms.discard("tokens")
        if op == "zscore":
            forms.discard("nchw")
        form = self.forms.deal(forms)
        shape = _shape(form, SIZES[size] * 2 ** rng.uniform(-0.25, 0.25), rng)
        axes = self._axes(form, len(shape), operation.axes)

        layout = self._layout(op, operation.fills)
        operands = _operands(operation.fills, dtype, shape, layout, rng)
        result = result_dtype(operation.result, dtype)
        if op == "astype":
            result = rng.choice(("bf16", "f16", "f8e4m3", "f64", "i32")) if f32 else "f32"
        result_shape = _result_shape(operation, shape, axes)
        case = Case(
            self.family, op, size, dtype, shape, layout, axes, operands, result, result_shape
        )
        return _with_particulars(case)

    def _dtype(self, allowed: frozenset[str]) -> str:
        dtype = self.dtypes.deal(allowed | {"fp8"} if "f8e4m3" in allowed else allowed)
        return self.rng.choice(("f8e4m3", "f8e5m2")) if dtype == "fp8" else dtype

    def _axes(self, form: str, rank: int, kinds: tuple[str, ...]) -> Shape:
        if not kinds:
            return ()
        choices = {"all": tuple(range(rank)), "first": (0,), "last": (rank - 1,)}
        if rank > 2:
            several = self.rng.choice(((0, 2, 3), (2, 3))) if form == "nchw" else (0, 1)
            choices |= {"middle": (1,), "several": several}
        if form == "nchw" and "several" in kinds:
            return choices["several"]
        return choices[self.axes.deal(choices.keys() & kinds)]

    def _layout(self, op: str, fills: tuple[str, ...]) -> str:
        if op in ("copy", "outer"):
            return "transposed" if op == "copy" else "row-major"
        layouts = set(LAYOUTS)
        if len(fills) == 1:
            layouts.discard("one-transposed")
        if op == "zscore":
            layouts.discard("broadcast")  # Constant columns have no z-scores.
        return self.layouts.deal(layouts)


def _result_shape(operation: Operation, shape: Shape, axes: Shape) -> Shape:
    return tuple(n for axis, n in enumerate(shape) if not operation.reduces or axis not in axes)


def _shape(form: str, elements: float, rng: Random) -> Shape:
    def rest(taken: float) -> int:
        return max(2, round(elements / taken))

    match form:
        case "square":
            return (round(sqrt(elements)),) * 2
        case "tall":
            return (rest(3), 3)
        case "wide":
            return (3, rest(3))
        case "rows":
            width = rng.randint(16, min(100, int(elements / 3)))
            return (rest(width), width)
        case "nchw":
            batch = max(2, round(elements**0.2 * rng.uniform(0.7, 1.2)))
            side = max(2, round(elements**0.25 * rng.uniform(0.8, 1.1)))
            return (batch, rest(batch * side * side), side, side)
    batch = max(1, round((elements / 768) ** 0.33))
    return (batch, rest(batch * 768), 768)


def _operands(
    fills: tuple[str, ...], dtype: str, shape: Shape, layout: str, rng: Random
) -> tuple[Operand, ...]:
    operands = [Operand("bool" if fill == "mask" else dtype, shape, fill=fill) for fill in fills]
    if layout == "one-transposed":
        operands[-1] = replace(operands[-1], layout="transposed")
    elif layout == "broadcast" and len(operands) > 1:
        row, column = (*[1] * (len(shape) - 1), shape[-1]), (*shape[:-1], 1)
        operands[-1] = replace(operands[-1], shape=rng.choice((row, column)))
    else:
        operands = [replace(operand, layout=layout) for operand in operands]
    return tuple(operands)


def _with_particulars(case: Case) -> Case:
    """Adds the parameters and small operands that only some operations have."""
    dtype, shape = case.dtype, case.shape
    match case.op:
        case "clip":
            low, high = (20, 200) if dtype in INTEGERS else (-0.5, 1.0)
            return replace(case, params={"low": low, "high": high})
        case "outer":
            return replace(case, operands=tuple(Operand(dtype, (n,)) for n in shape))
        case "layer_norm" | "rms_norm":
            weight, bias = Operand(dtype, shape[-1:], fill="positive"), Operand(dtype, shape[-1:])
            affine = (weight, bias) if case.op == "layer_norm" else (weight,)
            return replace(case, operands=case.operands + affine, params={"eps": 1e-5})
        case "top_k":
            k = min(10, (case.lane + 1) // 2)
            kept = tuple(k if axis in case.axes else n for axis, n in enumerate(shape))
            return replace(case, params={"k": k}, result_shape=kept)
        case "quantile":
            return replace(case, params={"q": 0.9})
        case "histogram":
            low, high = (-4, 4) if dtype in FLOATS else (0, 256) if dtype == "u8" else (-1024, 1024)
            return replace(case, params={"bins": 64, "low": low, "high": high}, result_shape=(64,))
        case "segment_sum":
            segments = max(2, round(sqrt(shape[0])))
            return replace(
                case,
                operands=(*case.operands, Operand("i64", shape[:1], fill="ids")),
                params={"segments": segments},
                result_shape=(segments, *shape[1:]),
            )
    return case


def _fixed_cases(family: str, interface: str) -> list[Case]:
    def case(op: str, shape: Shape, layout: str = "row-major", axes: Shape = ()) -> Case:
        operation = OPERATIONS[family].get(op, Operation(FLOATS, fills=PAIR))
        operands = _operands(operation.fills, "f32", shape, layout, Random())
        result = result_dtype(operation.result, "f32"), _result_shape(operation, shape, axes)
        return Case(family, op, FIXED, "f32", shape, layout, axes, operands, *result)

    match family:
        case "reduce":
            return [case("sum", (8, 8), axes=(axis,)) for axis in (0, 1)]
        case "elementwise":
            layouts = ("row-major", "one-transposed")
            large = [case("add", (n, n), layout) for n in (1000, 4000) for layout in layouts]
            return [case("add", (8, 8)), *large]
        case "fused" if interface == "python":
            return [case("axpby", (8, 8)), case("first_call", (8, 8))]
        case "fused":
            axes: dict[tuple[str, ...], Shape]
            axes = {(): (), ("all",): (0, 1), ("first",): (0,), ("last",): (1,)}
            return [
                case(op, (rows, 768), axes=axes[operation.axes])
                for rows in (96, 1400)
                for op, operation in OPERATIONS[family].items()
            ]
    return []


def _in_hodu_abi(case: Case) -> bool:
    if case.family != "reduce" or case.dtype == "complex64":
        return False
    if case.op in ("mean", "var", "std", "norm"):
        return case.dtype in FLOATS
    return case.dtype != "bool" or case.op in ("any", "all")


def _in_hodu_dtypes(case: Case) -> Case:
    if case.op == "argmax":
        # Over several axes that interface gives one coordinate, not a flat index.
        return replace(case, result_dtype="i32", params={"first_coordinate": 1})
    return case if case.op in ("any", "all") else replace(case, result_dtype=case.dtype)
