"""Times every operation, dtype, layout and axis, and lists those far slower than a neighbour."""

import argparse
import gc
import re
from collections import defaultdict

from .compare import Cliff, cliffs
from .operations import GROUPS, operations
from .timing import Case, Time, cases, measure

FIRST_CALLS, LATER_CALLS = 2, 3


def options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m cliffs", description=__doc__)
    parser.add_argument("family", choices=GROUPS)
    parser.add_argument("--filter", default="", help="a regular expression for the cases to time")
    parser.add_argument("--size", type=int, default=1 << 16, help="elements in an operand")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--limit", type=float, default=3, help="the ratio that makes a cliff")
    parser.add_argument("--worst", type=int, default=25, help="lines for each kind of neighbour")
    parser.add_argument("--each", action="store_true", help="a line for each cliff, not each class")
    parser.add_argument("--times", action="store_true", help="print every time instead")
    return parser.parse_args()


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


def main() -> None:
    chosen = options()
    by_name = {operation.name: operation for operation in operations(chosen.family)}
    groups = {name: operation.group for name, operation in by_name.items()}
    wanted = [case for case in cases(list(by_name.values())) if re.search(chosen.filter, str(case))]
    times: dict[Case, Time] = {}

    def time_each(some: list[Case], calls: int) -> None:
        for case in some:
            if time := measure(case, by_name[case.operation], chosen.size, chosen.threads, calls):
                times[case] = min(time, times.get(case, time))

    gc.disable()
    time_each(wanted, FIRST_CALLS)
    # Noise only adds time, so a suspect gets a second chance.
    suspects = {cliff.case for cliff in cliffs(times, groups, chosen.limit)}
    time_each([case for case in wanted if case in suspects], LATER_CALLS)
    found = cliffs(times, groups, chosen.limit)

    print(f"{len(times)} cases timed, {len({cliff.case for cliff in found})} over {chosen.limit}x")
    if not chosen.times:
        return print_cliffs(found, times, chosen.each, chosen.worst)
    for case, (seconds, nbytes) in sorted(times.items()):
        print(f"{seconds * 1e6:9.1f} µs {nbytes / seconds / 1e9:6.1f} GB/s  {case}")


main()
