import pytest

from scoreboard import publish, report, scores
from scoreboard.checks import checks
from scoreboard.generator import generate
from scoreboard.results import BANDWIDTH, OURS, Row, Run, Timing

CASES = generate("elementwise", 1)


def row(size, ours, **others):
    case = next(case for case in CASES if case.size == size)
    times = {OURS: ours, **others}
    return Row(case, {name: Timing(seconds) for name, seconds in times.items()})


def test_the_fastest_peer_decides_even_when_it_is_wrong():
    case = row("1M", 2, numpy=8, torch=6, **{BANDWIDTH: 1})
    case.timings["torch"].right = False
    assert (case.score, case.share_of_bandwidth) == (3, 0.5)


def test_scores_are_capped_and_sizes_weigh_the_same():
    rows = [row("64", 1, numpy=1000), row("64", 1, numpy=10), row("4K", 10, numpy=4)]
    assert scores.mean_score(rows) == pytest.approx(2)
    assert scores.mean_score(rows[:2], cap=float("inf")) == pytest.approx(100)


def test_a_miss_must_repeat_and_be_short_of_the_bandwidth():
    miss = row("16M", 100, numpy=94, **{BANDWIDTH: 80})
    assert scores.confirmed_miss(miss)
    miss.reruns = [True, False]
    assert not scores.confirmed_miss(miss)
    assert not row("16M", 100, numpy=94, **{BANDWIDTH: 91}).missed
    assert not row("16M", 100, numpy=96).missed


@pytest.mark.parametrize(("interface", "met"), [("rust", True), ("python", False)])
def test_a_tiny_call_is_held_to_its_interface_s_yardstick(interface, met):
    tiny = row("fixed", 3, peer=10)
    tiny.timings["peer"].yardstick = 2
    assert [check.met for check in checks(Run(interface, 1, 2, rows=[tiny]))] == [met]


def test_a_partial_run_says_so_and_survives_saving(tmp_path):
    run = Run("python", 1, 2, machine={"CPU": "any"}, rows=[row("64", 1, numpy=2)])
    assert "299 cases have no score" in report.summary(run, worst=10)
    run.save(tmp_path / "run.json")
    assert run.comparable(tmp_path / "run.json") == run
    with pytest.raises(RuntimeError, match="seed 1.*not seed 2"):
        Run("python", 2, 2, machine=run.machine).comparable(tmp_path / "run.json")


def test_publishing_replaces_only_the_figures():
    run = Run("rust", 1, 2, machine={"CPU": "any"}, rows=[row("64", 1, ndarray=2.5)])
    page = publish.with_figures(f"before\n{publish.START}\nstale\n{publish.END}\nafter", [run])
    assert page.startswith("before\n") and page.endswith("\nafter")
    assert "2.50" in page and "stale" not in page
    assert publish.with_figures(page, [run]) == page
    assert publish.with_figures(publish.PAGE.read_text(), [run]).count("### Through") == 1
