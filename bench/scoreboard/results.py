"""What a run measured, and its JSON form."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from .cases import Case

OURS = "axiswise"
BANDWIDTH = "bandwidth"
BY_HAND = "by-hand"
PARITY = 0.95
NEAR_CEILING = 0.9


@dataclass
class Timing:
    """One library on one case. Without `seconds`, `note` says why."""

    seconds: float | None = None
    call: str = ""
    error: float = 0
    right: bool = True
    into: float | None = None
    yardstick: float | None = None
    scratch: int | None = None
    note: str = ""


@dataclass
class Row:
    """A case, and each library's timing. `reruns` says whether each further run missed too."""

    case: Case
    timings: dict[str, Timing]
    reruns: list[bool] = field(default_factory=list)

    @property
    def ours(self) -> Timing:
        return self.timings.get(OURS, Timing(note="absent"))

    @property
    def timed(self) -> set[str]:
        return {name for name, timing in self.timings.items() if timing.seconds}

    @property
    def peers(self) -> dict[str, float]:
        """The peers' times, fastest first."""
        timed = [(t.seconds, name) for name, t in self.timings.items() if t.seconds]
        return {name: seconds for seconds, name in sorted(timed) if name not in (OURS, BANDWIDTH)}

    @property
    def score(self) -> float | None:
        if not self.ours.seconds or not self.peers:
            return None
        return min(self.peers.values()) / self.ours.seconds

    @property
    def share_of_bandwidth(self) -> float | None:
        plain = self.timings.get(BANDWIDTH, Timing()).seconds
        return plain / self.ours.seconds if plain and self.ours.seconds else None

    @property
    def missed(self) -> bool:
        behind = self.score is not None and self.score < PARITY
        return behind and (self.share_of_bandwidth or 0) < NEAR_CEILING


@dataclass
class Run:
    """`caveats` are the reasons, if any, that the scores are not to be published."""

    interface: str
    seed: int
    threads: int
    isa: str | None = None
    machine: dict[str, str] = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=dict)
    caveats: list[str] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    seconds: float = 0
    peers_capped: bool = False

    @property
    def title(self) -> str:
        return self.interface.capitalize()

    def qualify(self, caveat: str) -> None:
        if caveat not in self.caveats:
            self.caveats.append(caveat)

    def comparable(self, path: Path, same_isa: bool = True) -> "Run":
        """The run saved at `path`, which must have had this one's settings."""

        def settings(run: Run) -> str:
            cap = f", capped at {run.isa}" if run.isa and same_isa else ""
            peers = ", capped peers" if run.peers_capped else ""
            return f"seed {run.seed}, {run.threads} threads, {run.machine['CPU']}{cap}{peers}"

        earlier = Run.load(path)
        if settings(earlier) != settings(self):
            raise RuntimeError(f"{path} is for {settings(earlier)}, not {settings(self)}")
        return earlier

    def save(self, path: Path) -> None:
        fields = asdict(self)
        for row, saved in zip(self.rows, fields["rows"], strict=True):
            saved.update(name=row.case.name, score=row.score)
        path.write_text(json.dumps(fields, indent=1))

    @staticmethod
    def load(path: Path) -> "Run":
        fields: dict[str, Any] = json.loads(path.read_text())
        rows = [
            Row(
                Case.from_json(row["case"]),
                {name: Timing(**timing) for name, timing in row["timings"].items()},
                row["reruns"],
            )
            for row in fields["rows"]
        ]
        return Run(**{**fields, "rows": rows})
