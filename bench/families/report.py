"""Prints Markdown: a table of cells as they are measured, and at the end one of the groups."""

import math
import statistics
from collections import defaultdict
from collections.abc import Sequence

from families.cell import Case, Table
from families.measure import BASELINE, OURS, Measurement


def row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def heading(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    row(*columns)
    print("|---" * len(columns) + "|")


def _time(nanoseconds: float | None) -> str:
    """Rounded to three significant figures."""
    if nanoseconds is None:
        return ""
    return f"{nanoseconds:.{max(0, 2 - math.floor(math.log10(nanoseconds)))}f}"


def _mean_and_lowest(ratios: Sequence[float]) -> tuple[str, str]:
    return (
        (f"{statistics.geometric_mean(ratios):.2f}x", f"{min(ratios):.2f}x") if ratios else ("", "")
    )


class Report:
    def __init__(self) -> None:
        self.faults: defaultdict[str, list[str]] = defaultdict(list)
        self._wrong_peers: defaultdict[str, list[str]] = defaultdict(list)
        self._peers: Sequence[str] = ()
        self._baseline = ""
        # For each group and its baseline's name, the ratios to the best peer and to the baseline.
        self._groups: dict[tuple[str, str], tuple[list[float], list[float]]] = {}

    def start_table(self, table: Table, peers: Sequence[str]) -> None:
        self._peers, self._baseline = peers, table.baseline
        over = ["Over the best peer"] * bool(peers) + [f"Over {table.baseline}"]
        heading(table.title, table.unit, OURS, *peers, table.baseline, *over)

    def add(self, case: Case, measurement: Measurement) -> None:
        times = measurement.nanoseconds
        best_peer = min((times[name] for name in self._peers if name in times), default=None)
        group, ratios = self._groups.setdefault((case.group, self._baseline), ([], [])), []
        for other, kept in zip((best_peer, times.get(BASELINE)), group, strict=True):
            if other and OURS in times:
                kept.append(other / times[OURS])
            ratios.append(f"{kept[-1]:.2f}x" if other and OURS in times else "")
        columns = (_time(times.get(name)) for name in (OURS, *self._peers, BASELINE))
        row(case.name + measurement.remark, *columns, *ratios[0 if self._peers else 1 :])
        for fault in measurement.faults:
            self.faults[fault].append(case.name)
        for peer in measurement.wrong_peers:
            self._wrong_peers[f"{peer} has a way that gives a wrong result"].append(case.name)

    def finish(self) -> None:
        columns = "Count", "Over the best peer", "Lowest", "Baseline", "Over it", "Lowest"
        heading("Geometric means", "Cells", *columns)
        for (group, baseline), (over_peers, over_baseline) in self._groups.items():
            count = str(max(len(over_peers), len(over_baseline)))
            row(
                group,
                count,
                *_mean_and_lowest(over_peers),
                baseline,
                *_mean_and_lowest(over_baseline),
            )
        if self.faults or self._wrong_peers:
            print("\n### Not measured\n")
        for fault, names in (self.faults | self._wrong_peers).items():
            print(
                f"- {fault}: {'; '.join(names[:3])}" + f"; {len(names) - 3} more" * (len(names) > 3)
            )
