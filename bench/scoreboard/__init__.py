"""Times axiswise beside its peers and scores the result. See docs/benchmarks.md."""
