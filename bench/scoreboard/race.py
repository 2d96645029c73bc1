"""Runs one interface's cases, and saves what was measured even if it is interrupted."""

import os
import sys
from argparse import Namespace
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic

from . import caps, machine, scores
from .build import OUR_PACKAGE
from .cases import Case
from .references import References
from .results import BANDWIDTH, OURS, Row, Run, Timing
from .rounds import Referee, out_of_reach
from .worker import Worker


def race(
    interface: str,
    cases: list[Case],
    commands: dict[str, list[str]],
    references: References,
    options: Namespace,
) -> Run:
    run = Run(interface, options.seed, options.threads, options.isa, machine.describe())
    run.peers_capped = options.cap_peers
    path = options.out / f"{interface}.json"
    if options.resume and path.exists():
        run = run.comparable(path)
    done = [row.case for row in run.rows]
    cases = [case for case in cases if case not in done]
    if not cases:
        return run
    saved = _saved_peers(run, cases, options.against) if options.against else {}
    if options.peers:
        run.qualify("only some of the peers ran")
    if OURS in commands and (flags := os.environ.get("RUSTFLAGS")):
        run.qualify(f"RUSTFLAGS is `{flags}`")

    with ExitStack() as stack:
        started = monotonic()
        scratch = Path(stack.enter_context(TemporaryDirectory(prefix="scoreboard-")))
        workers = _start(run, commands, scratch, stack)
        referee = Referee(references, scratch)

        def measure(case: Case, workers: list[Worker]) -> Row:
            return Row(case, saved.get(case.name, {}) | referee.measure(case, workers))

        try:
            for number, case in enumerate(cases, 1):
                if sys.stderr.isatty():
                    print(f"\x1b[K{number}/{len(cases)} {case.name}", end="\r", file=sys.stderr)
                run.rows.append(measure(case, workers))
            for _ in range(options.reruns):
                for row in filter(scores.confirmed_miss, scores.scored(run.rows)):
                    fastest = min(row.peers.values())
                    slow = {name for name, t in row.peers.items() if out_of_reach(t, fastest)}
                    rivals = [w for w in workers if w.name in row.timed and w.name not in slow]
                    if len(row.reruns) < options.reruns:
                        row.reruns.append(measure(row.case, rivals).missed)
        finally:
            run.seconds += monotonic() - started
            run.save(path)
    return run


def _start(run: Run, commands: dict[str, list[str]], tmp: Path, stack: ExitStack) -> list[Worker]:
    # zyx leaves its compiled kernels in these two folders.
    env = machine.confine(run.threads) | {"TMPDIR": str(tmp), "XDG_CONFIG_HOME": str(tmp)}
    env["PYTHONPATH"] = os.pathsep.join([str(OUR_PACKAGE), os.environ["PYTHONPATH"]])
    if run.isa:
        env["AXISWISE_ISA"] = run.isa
    workers = []
    for library, command in commands.items():
        cap = caps.switches(library) if run.peers_capped else {}
        workers.append(Worker(library, command, env | cap))
        stack.callback(workers[-1].close)
    for worker in workers:
        facts = worker.greet()
        if worker.name != BANDWIDTH:
            run.versions[worker.name] = facts.pop("version")
            run.machine |= {f"{worker.name}'s {name}": fact for name, fact in facts.items()}
    return workers


def _saved_peers(run: Run, cases: list[Case], folder: Path) -> dict[str, dict[str, Timing]]:
    earlier = run.comparable(folder / f"{run.interface}.json", same_isa=False)
    rows = {row.case.name: row for row in earlier.rows}
    for case in cases:
        if case.name not in rows or rows[case.name].case != case:
            raise RuntimeError(f"{folder} has no times for {case.name}: run the peers on it first")
    run.versions |= {name: version for name, version in earlier.versions.items() if name != OURS}
    run.qualify("the peers' times come from an earlier run")
    return {name: {k: t for k, t in row.timings.items() if k != OURS} for name, row in rows.items()}
