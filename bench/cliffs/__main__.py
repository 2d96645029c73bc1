"""Times every operation, dtype, layout and axis, and lists those far slower than a neighbour."""

import argparse
import gc
import re

from . import causes, report
from .compare import Case, Time, cliffs
from .operations import GROUPS, operations
from .timing import cases, measure

FIRST_CALLS, LATER_CALLS, RETIMINGS = 2, 4, 2


def options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m cliffs", description=__doc__)
    parser.add_argument("family", choices=GROUPS)
    parser.add_argument("--filter", default="", help="a regular expression for the cases to time")
    parser.add_argument("--size", type=int, default=1 << 16, help="elements in an operand")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--limit", type=float, default=3, help="the ratio that makes a cliff")
    parser.add_argument("--worst", type=int, default=25, help="lines for each kind of neighbour")
    parser.add_argument("--each", action="store_true", help="a line for each cliff, not each class")
    parser.add_argument("--all", action="store_true", help="list the explained cliffs too")
    parser.add_argument("--times", action="store_true", help="print every time instead")
    return parser.parse_args()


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
    if chosen.times:
        return report.print_times(times)
    # Noise only adds time, so both sides of a suspected cliff get further chances.
    for _ in range(RETIMINGS):
        found = cliffs(times, groups, chosen.limit)
        suspects = {case for cliff in found for case in (cliff.case, cliff.neighbour)}
        time_each([case for case in wanted if case in suspects], LATER_CALLS)
    found = cliffs(times, groups, chosen.limit)

    print(f"{len(times)} cases timed, {len(found)} cliffs over {chosen.limit:g}x")
    by_cause = causes.explain(found, causes.known(chosen.family))
    report.print_causes(by_cause)
    report.print_cliffs(found if chosen.all else by_cause[None], times, chosen.each, chosen.worst)


main()
