"""The command line."""

import os
import re
from argparse import ArgumentParser, Namespace
from pathlib import Path

from .build import PEERS, ROOT
from .cases import FAMILIES, FIXED, SIZES


def parse() -> Namespace:
    cores = len(os.sched_getaffinity(0))
    parser = ArgumentParser("bench/run", description="Time axiswise beside its peers.")
    parser.add_argument("interfaces", nargs="*", metavar="INTERFACE", help="python, rust, c (all)")

    option = parser.add_argument_group("cases").add_argument
    option("--family", nargs="+", choices=FAMILIES, default=FAMILIES)
    option("--size", nargs="+", choices=[*SIZES, FIXED], default=[*SIZES, FIXED])
    option("--filter", type=re.compile, default="", metavar="REGEX", help="on the case's name")
    option("--seed", type=int, default=1, help="draws the shapes and values (1)")
    option("--list", action="store_true", help="print the cases' names and stop")

    option = parser.add_argument_group("timing").add_argument
    option("--threads", type=int, choices=range(1, cores + 1), default=cores, metavar="N")
    option("--isa", choices=("baseline", "avx2", "avx512", "neon"), help="cap axiswise's level")
    option("--cap-peers", action="store_true", help="with --isa avx2: also those that can be")
    option("--reruns", type=int, default=2, metavar="N", help="further runs of a miss (2)")
    libraries = parser.add_argument_group("libraries")
    peers = [peer for names in PEERS.values() for peer in names]
    option = libraries.add_argument
    option("--peers", nargs="+", choices=peers, metavar="NAME", help=f"only: {', '.join(peers)}")
    option = libraries.add_mutually_exclusive_group().add_argument
    option("--peers-only", action="store_true", help="leave axiswise out")
    option("--against", type=Path, metavar="DIR", help="take the peers' times from earlier results")

    option = parser.add_argument_group("building").add_argument
    option("--prepare", action="store_true", help="build, compute the oracles and stop")
    option("--no-build", action="store_true", help="use what is built already")
    option(
        "--peer-target",
        type=lambda path: Path(path).resolve(),
        default=os.environ.get("BENCH_PEER_TARGET", str(ROOT / "bench/rust/target")),
        metavar="DIR",
        help="holds the peers' build and the oracles' results (or BENCH_PEER_TARGET)",
    )

    option = parser.add_argument_group("output").add_argument
    option("--out", type=Path, default=ROOT / "bench/results", metavar="DIR", help="bench/results")
    option("--resume", action="store_true", help="keep the cases in --out, and run the others")
    option("--worst", type=int, default=10, metavar="N", help="how many cases to print first (10)")
    option("--publish", action="store_true", help="rewrite the figures and the chart in docs/")

    options = parser.parse_args()
    options.interfaces = options.interfaces or list(PEERS)
    if unknown := set(options.interfaces) - PEERS.keys():
        parser.error(f"no interface {', '.join(unknown)}: choose from {', '.join(PEERS)}")
    if options.cap_peers and options.isa != "avx2":
        parser.error("--cap-peers keeps the peers to AVX2: give --isa avx2 too")
    if options.seed < 0:
        parser.error("--seed cannot be negative")
    if options.against and options.against.resolve() == options.out.resolve():
        parser.error("this run would replace the times in --against: give another --out")
    if options.publish and (options.peers_only or set(options.interfaces) != PEERS.keys()):
        parser.error("--publish needs axiswise's times through every interface")
    return options
