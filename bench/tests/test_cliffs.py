from cliffs import causes
from cliffs.compare import Case, Time, cliffs

WIDENED = causes.Cause("widened", 8, "dtype", {"dtype": "f8*"}, beside="f32 f64")


def test_a_cause_explains_only_its_cases_and_only_up_to_its_factor():
    seconds = {"f16": 1, "bf16": 1, "f32": 2, "f64": 2, "i8": 7, "f8e4m3": 12, "f8e5m2": 20}
    times = {Case("sum", dtype): Time(time, 1) for dtype, time in seconds.items()}
    by_cause = causes.explain(cliffs(times, {"sum": "sum"}, 3), [WIDENED])
    dtypes = {cause: [cliff.case.dtype for cliff in found] for cause, found in by_cause.items()}
    assert dtypes == {WIDENED: ["f8e4m3"], None: ["f8e5m2", "i8"]}


def test_every_known_cause_names_real_fields():
    for family in ("reduce", "elementwise", "scan", "select", "fused"):
        for cause in causes.known(family):
            assert cause.case and {*cause.differs.split(), *cause.case} <= set(Case._fields)
