"""Builds the workers, runs each interface's cases and writes the reports."""

import signal
import sys
from argparse import Namespace
from subprocess import CalledProcessError

from . import publish, report
from .build import PEERS, Builder
from .cases import Case
from .generator import generate
from .options import parse
from .race import race
from .references import References
from .results import BANDWIDTH, OURS, Run


def main() -> int:
    options = parse()
    chosen = {name: cases for name in options.interfaces if (cases := _cases(name, options))}
    if not chosen:
        raise RuntimeError("no case matches: --list without a filter prints their names")
    if options.list:
        for interface, cases in chosen.items():
            print("\n".join(f"{interface:7}{c.family:12}{c.size:6}{c.name}" for c in cases))
        return 0

    # Everything is built before anything is timed.
    builder = Builder(options.peer_target)
    references = References(options.seed, options.peer_target / "oracles")
    for interface, cases in chosen.items():
        if not options.no_build:
            for library in _libraries(interface, options):
                builder.build(interface, library)
        if options.prepare:
            for case in cases:
                references.expected(case)
    if options.prepare:
        return 0

    runs: list[Run] = []
    options.out.mkdir(parents=True, exist_ok=True)
    for interface, cases in chosen.items():
        commands = {x: builder.command(interface, x) for x in _libraries(interface, options)}
        runs.append(run := race(interface, cases, commands, references, options))
        summary, page = report.summary(run, options.worst), options.out / f"{interface}.md"
        page.write_text(f"{summary}\n{report.every_case(run)}")
        print(f"{summary}\nEvery case: {page}\n", flush=True)
    if options.publish:
        publish.write(runs)
    return 1 if any(map(report.faults, runs)) else 0


def _cases(interface: str, options: Namespace) -> list[Case]:
    return [
        case
        for family in options.family
        for case in generate(family, options.seed, interface)
        if case.size in options.size and options.filter.search(case.name)
    ]


def _libraries(interface: str, options: Namespace) -> list[str]:
    peers = [peer for peer in PEERS[interface] if not options.peers or peer in options.peers]
    return [OURS] * (not options.peers_only) + [*peers, BANDWIDTH] * (not options.against)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit("bench/run: stopped; --resume continues from here")
    except (CalledProcessError, OSError, RuntimeError) as error:
        sys.exit(f"bench/run: {error}")
