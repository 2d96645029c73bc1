"""The run as Markdown: a summary that starts with the worst cases, then every case."""

from collections.abc import Iterable, Sequence

from . import caps, scores
from .cases import FAMILIES, SIZES
from .checks import checks
from .results import BANDWIDTH, BY_HAND, NEAR_CEILING, OURS, PARITY, Row, Run, Timing


def summary(run: Run, worst: int) -> str:
    title = f"# {run.title}: seed {run.seed}, {run.threads} threads, {run.seconds:.0f} s"
    parts = [_section(*section) for section in sections(run, worst).items()]
    return "\n\n".join(filter(None, [title, *warnings(run), *parts])) + "\n"


def warnings(run: Run) -> list[str]:
    caveats = scores.caveats(run)
    return [f"**Not a score to publish: {'; '.join(caveats)}.**"] if caveats else []


def sections(run: Run, worst: int) -> dict[str, str]:
    """Each section's title and body. A body may be empty."""
    return {
        "Cases where axiswise is wrong or fails": _faults(run),
        "Worst cases": _brief(scores.scored(run.rows)[:worst]),
        "Scores": _scores(run),
        f"Cases under {PARITY}": _misses(run),
        "Bandwidth": _bandwidth(run, worst // 2),
        "Single calls": _checks(run),
        "Scratch memory": _scratch(run),
        "Peers": _peers(run),
        "Machine": "; ".join(f"{name}: {fact}" for name, fact in run.machine.items()) + ".",
    }


def every_case(run: Run) -> str:
    libraries = [OURS, *(name for name in run.versions if name != OURS)]
    header = ["case", "size", "score", "bandwidth", "into", *libraries]
    lines = (
        [
            *(row.case.name, row.case.size, _number(row.score), _percent(row.share_of_bandwidth)),
            _time(row.ours.into),
            *(_cell(row.timings.get(name, Timing())) for name in libraries),
        ]
        for row in run.rows
    )
    legend = "Time (largest relative error). `!` marks a result outside axiswise's error bound."
    return _section("Every case", f"{legend}\n\n{_table(header, lines)}") + "\n"


def faults(run: Run) -> list[Row]:
    """The cases where axiswise failed or gave a wrong result."""
    return [row for row in run.rows if not row.ours.right or row.ours.note.startswith("failed")]


def _faults(run: Run) -> str:
    lines = [[row.case.name, row.ours.note or _cell(row.ours)] for row in faults(run)]
    return _table(["case", "result"], lines)


def _brief(rows: list[Row]) -> str:
    def line(row: Row) -> list[str]:
        name = next(iter(row.peers))
        peer, share = row.timings[name], _percent(row.share_of_bandwidth)
        return [
            *(row.case.name, _number(row.score), _cell(row.ours), _time(row.ours.into)),
            *(f"{name} {peer.call}".strip(), _cell(peer), share),
        ]

    header = ["case", "score", "axiswise (error)", "into", "fastest peer", "its time", "bandwidth"]
    return _table(header, map(line, rows))


def _scores(run: Run) -> str:
    lines: list[list[str]] = []
    for family in (*FAMILIES, "all"):
        rows = [r for r in run.rows if family in (r.case.family, "all") and r.case.size in SIZES]
        if not rows or family == "all" and len(lines) < 2:
            continue
        goal, cap = scores.target(run.interface, family)
        score = scores.mean_score(rows, cap)
        has_goal = family != "all" or run.interface == "python"
        verdict = f"{goal:g}: {_verdict((score or 0) >= goal)}" if has_goal else ""
        by_size = [scores.mean_score([r for r in rows if r.case.size == s], cap) for s in SIZES]
        counted = f"{len(scores.scored(rows))} of {len(rows)}"
        shown = "absent" if score is None else _number(score)
        lines.append([family, shown, verdict, *map(_number, by_size), counted])
    return _table(["family", "score", "target", *SIZES, "cases scored"], lines)


def _misses(run: Run) -> str:
    def outcome(row: Row) -> str:
        if not row.missed:
            return "passes: at the memory's limit"
        if not scores.confirmed_miss(row):
            return "passes: did not repeat"
        return f"MISS in {1 + len(row.reruns)} of {1 + len(row.reruns)} runs"

    rows = scores.scored(run.rows)
    lines = [[r.case.name, _number(r.score), outcome(r)] for r in rows if (r.score or 0) < PARITY]
    return _table(["case", "score", "outcome"], lines) or ("None." if rows else "")


def _bandwidth(run: Run, worst: int) -> str:
    rows = [r for r in run.rows if scores.memory_bound(r.case) and r.share_of_bandwidth]
    rows.sort(key=lambda row: row.share_of_bandwidth or 0)
    short = [row for row in rows if (row.share_of_bandwidth or 0) < NEAR_CEILING]

    def line(row: Row) -> list[str]:
        moved, plain = row.case.bytes_read + row.case.bytes_written, row.timings[BANDWIDTH]
        ours, ceiling = (f"{moved / (t.seconds or 1) / 1e9:.0f}" for t in (row.ours, plain))
        return [row.case.name, _percent(row.share_of_bandwidth), ours, f"{ceiling} ({plain.call})"]

    table = _table(["case", "share", "GB/s", "plain loop, GB/s"], map(line, rows[:worst]))
    count = f"{len(rows) - len(short)} of {len(rows)} cases that memory limits reach 90%"
    return table and f"{count} of a plain loop's bandwidth. The lowest:\n\n{table}"


def _checks(run: Run) -> str:
    lines = (
        [
            *(check.name, _time(check.ours), check.yardstick, _time(check.theirs)),
            *(f"{check.ours / check.theirs:.3g}", f"{check.limit:g}: {_verdict(check.met)}"),
        ]
        for check in checks(run)
    )
    return _table(["case", "axiswise", "beside", "its time", "ratio", "at most"], lines)


def _peers(run: Run) -> str:
    def line(name: str) -> list[str]:
        ran = [row for row in run.rows if name in row.timed and row.case.size in SIZES]
        fastest = sum(name == next(iter(row.peers), None) for row in ran)
        wrong = sum(not row.timings[name].right for row in ran)
        cap = [caps.verdict(name)] * run.peers_capped
        return [name, run.versions[name], str(len(ran)), str(fastest), str(wrong), *cap]

    header = ["peer", "version", "cases timed", "the fastest peer in", "outside our error bound in"]
    header += ["capped at AVX2"] * run.peers_capped
    return _table(header, (line(name) for name in run.versions if name not in (OURS, BY_HAND)))


def _scratch(run: Run) -> str:
    rows = [row for row in run.rows if row.ours.scratch is not None]
    rows = [row for row in rows if row.case.family != "select"]  # Selection is exempt.
    rows.sort(key=lambda row: -(row.ours.scratch or 0))
    shown = rows[:1] + [row for row in rows[1:] if scores.too_much_scratch(run, row)]
    lines = [
        [r.case.name, f"{r.ours.scratch:,}", _verdict(not scores.too_much_scratch(run, r))]
        for r in shown
    ]
    table = _table(["case", "bytes beside the output", "target"], lines)
    return table and f"The most in {len(rows)} large cases, and any over the limit:\n\n{table}"


def _section(title: str, body: str) -> str:
    return body and f"## {title}\n\n{body}"


def _table(header: Sequence[str], lines: Iterable[Sequence[str]]) -> str:
    cells = [[" ".join(cell.replace("|", "/").split()) for cell in line] for line in lines]
    if not cells:
        return ""
    widths = [max(3, *map(len, column)) for column in zip(header, *cells, strict=True)]
    rule = ["-" * width for width in widths]
    padded = (map(str.ljust, line, widths) for line in (header, rule, *cells))
    return "\n".join(f"| {' | '.join(line)} |" for line in padded)


def _cell(timing: Timing) -> str:
    if timing.seconds is None:
        return "" if timing.note.startswith("absent") else timing.note[:24]
    error = f"{timing.error:.0e}" if timing.error else "0"
    return f"{_time(timing.seconds)} ({error}){'' if timing.right else ' !'}"


def _time(seconds: float | None) -> str:
    if seconds is None:
        return ""
    units = ((1e-9, "ns"), (1e-6, "µs"), (1e-3, "ms"))
    scale, unit = next(((s, unit) for s, unit in units if seconds < 999.5 * s), (1, "s"))
    return f"{seconds / scale:.3g} {unit}"


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:.2f}"


def _percent(share: float | None) -> str:
    return "" if share is None else f"{share:.0%}"


def _verdict(met: bool) -> str:
    return "met" if met else "MISSED"
