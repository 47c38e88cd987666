"""SciPy's statistics for the authors' results, and for a made-up table that is full of ties."""

import csv
from pathlib import Path

import numpy as np
from common import SHARED, answer, save
from scipy import stats

COLUMNS = "set,group,size,difficulty,similarity,base_in,base_out,accuracy_in,accuracy_out,epochs"
GROUPS = {"difficulty": 60, "size": 5, "similarity": 33}


def write_tied_table(path: Path) -> None:
    generator = np.random.default_rng(1)
    lines = [COLUMNS + ",trials_in,trials_out"]
    for group, count in GROUPS.items():
        for number in range(count):
            size, difficulty, similarity = generator.integers(1, 6, 3)
            inside, outside = 8 + difficulty + generator.integers(0, 3), generator.integers(4, 8)
            lines.append(
                f"{group}-{number},{group},{2**size},{difficulty / 8},{similarity / 8},"
                f"0.5,0.5,{inside / 16},{outside / 16},10,16,160"
            )
    path.write_text("\n".join(lines) + "\n")


def record(name: str, path: Path) -> None:
    """Rows in the order of statistics.csv, and then each slope's bootstrap interval."""
    table = list(csv.DictReader(path.read_text().splitlines()))
    lines, intervals = [], []
    for group in GROUPS:
        rows = [row for row in table if row["group"] == group]
        x = np.array([float(row[group]) for row in rows])
        x = np.log2(x) if group == "size" else x
        for test in ("in", "out"):
            y = np.array(
                [float(row[f"accuracy_{test}"]) - float(row[f"base_{test}"]) for row in rows]
            )
            fit = stats.linregress(x, y)
            intercept_p = 2 * stats.t.sf(abs(fit.intercept / fit.intercept_stderr), len(x) - 2)
            lines.append(
                [len(x), *stats.spearmanr(x, y), *stats.kendalltau(x, y, method="asymptotic")]
                + [fit.intercept, intercept_p, fit.slope, fit.pvalue, fit.rvalue**2]
            )
            if name == "paper":
                resampled = stats.bootstrap(
                    (x, y),
                    lambda x, y: np.polyfit(x, y, 1)[0],
                    paired=True,
                    method="percentile",
                    rng=0,
                )
                intervals.append(resampled.confidence_interval)
    save(f"trends/{name}.npy", lines)
    save(f"trends/{name}-slopes.npy", intervals)


if __name__ == "__main__":
    write_tied_table(answer("trends/tied.csv"))
    record("tied", answer("trends/tied.csv"))
    wilson = [stats.binomtest(hits, 16).proportion_ci(method="wilson") for hits in range(17)]
    save("trends/wilson.npy", wilson)
    if SHARED.exists():
        record("paper", SHARED / "gain-paper/results.csv")
