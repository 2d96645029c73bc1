"""Prints the cliffs: those of each known cause, then the others."""

from collections import defaultdict

from .causes import Cause
from .compare import Case, Cliff, Time


def print_causes(by_cause: dict[Cause | None, list[Cliff]]) -> None:
    print("\ncliffs   worst  at most  cause")
    for cause, found in by_cause.items():
        worst = f"{found[0].ratio:.1f}x" if found else ""
        factor, reason = (f"{cause.factor:g}x", cause.reason) if cause else ("", "UNEXPLAINED")
        print(f"{len(found):6} {worst:>7} {factor:>8}  {reason}")


def print_cliffs(found: list[Cliff], times: dict[Case, Time], each: bool, worst: int) -> None:
    """A class is the cliffs of one operation and one changed value. Its worst stands for it."""
    for field in Case._fields:
        classes: dict[object, list[Cliff]] = defaultdict(list)
        for cliff in (cliff for cliff in found if cliff.field == field):
            key = cliff.case if each else (cliff.case.operation, getattr(cliff.case, field))
            classes[key].append(cliff)
        if classes:
            print(f"\nby {field}: {sum(map(len, classes.values()))} in {len(classes)} classes")
        for members in list(classes.values())[:worst]:
            ratio, case, _, neighbour = members[0]
            ours, theirs = (f"{times[c].seconds * 1e6:.1f} µs" for c in (case, neighbour))
            beside = f"{getattr(neighbour, field) or 'usual'} {theirs}"
            dtypes = " ".join(dict.fromkeys(cliff.case.dtype for cliff in members))
            others = f"; {len(members)} cases: {dtypes}" if len(members) > 1 else ""
            print(f"{ratio:6.1f}x {case}: {ours}, beside {beside}{others}")


def print_times(times: dict[Case, Time]) -> None:
    for case, (seconds, nbytes) in sorted(times.items()):
        print(f"{seconds * 1e6:9.1f} µs {nbytes / seconds / 1e9:6.1f} GB/s  {case}")
