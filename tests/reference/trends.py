"""SciPy's statistics for the authors' results, and for made-up tables."""

import csv
import functools
import itertools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from common import SHARED, answer, save
from scipy import linalg, stats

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


def exact_p(x: np.ndarray, y: np.ndarray, correlate: Callable[..., Any]) -> float:
    """Orders that ties make equal are all equally likely, so each is computed once."""
    cached = functools.cache(lambda order: correlate(x, order).statistic)
    result = stats.permutation_test(
        (y,), lambda y: cached(tuple(y)), permutation_type="pairings", n_resamples=np.inf
    )
    return float(result.pvalue)


def rank_tests(x: np.ndarray, y: np.ndarray) -> list[float]:
    rho, rho_p = stats.spearmanr(x, y)
    tau, tau_p = stats.kendalltau(x, y, method="asymptotic")
    if len(x) <= 9:
        rho_p, tau_p = exact_p(x, y, stats.spearmanr), exact_p(x, y, stats.kendalltau)
    return [rho, rho_p, tau, tau_p]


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
                [len(x), *rank_tests(x, y.round(12))]
                + [fit.intercept, intercept_p, fit.slope, fit.pvalue, fit.rvalue**2]
            )
            if len(x) <= 9:
                reach = stats.t.ppf(0.975, len(x) - 2) * fit.stderr
                intervals.append([fit.slope - reach, fit.slope + reach])
            elif name == "paper":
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


def write_table(name: str, header: str, rows: list[list[object]]) -> None:
    lines = [header, *(",".join(map(str, row)) for row in rows)]
    answer(f"trends/{name}.csv").write_text("\n".join(lines) + "\n")


def write_small_table() -> None:
    """Ties of uneven sizes in both variables, and equal changes whose floats differ."""
    groups = {
        "difficulty": ([1, 2, 3, 4], [1, 2, 4, 9], [3, 1, 1, 0]),
        "size": ([1, 1, 1, 2, 3, 3, 4, 5, 5], [5, 5, 1, 5, 1, 2, 1, 1, 1], [0] * 5 + [1, 0, 3, 3]),
        "similarity": ([1, 1, 2, 3, 3, 3], [0, 2, 1, 5, 4, 3], [2, 2, 2, 0, 2, 1]),
    }
    rows = []
    for group, columns in groups.items():
        for i, (x, inside, outside) in enumerate(zip(*columns, strict=True)):
            accuracies = [(i + 1 + change) / 20 for change in (0, 0, inside, outside)]
            rows.append([f"{group}{i}", group, 2**x, x / 10, x / 10, *accuracies, 1])
    write_table("small", COLUMNS, rows)


def record_regression() -> None:
    """Correlated properties, and the rows of regression.csv from `n` on."""
    generator, count = np.random.default_rng(2), 37
    size = generator.integers(2, 200, count)
    difficulty = generator.uniform(0.2, 0.6, count) + np.log2(size) / 40
    similarity = generator.uniform(0.1, 0.4, count) + difficulty / 3
    x = np.column_stack([np.ones(count), difficulty, np.log2(size), similarity])
    changes = x @ [[0.1, -0.1], [0.3, 0], [-0.02, 0.01], [-0.1, 0]]
    changes += generator.normal(0, 0.02, changes.shape)
    columns = zip(size, difficulty, similarity, 0.5 + changes, strict=True)
    rows = [[i, "covarying", *row[:3], 0.5, 0.5, *row[3], 1] for i, row in enumerate(columns)]
    write_table("covarying", COLUMNS, rows)
    lines, t = [], stats.t(count - 4)
    for y in changes.T:
        estimates, residual, _, _ = linalg.lstsq(x, y)
        errors = np.sqrt(np.diag(linalg.inv(x.T @ x)) * residual / (count - 4))
        standardised = [np.nan, *linalg.lstsq(stats.zscore(x[:, 1:]), stats.zscore(y))[0]]
        r2 = stats.pearsonr(x @ estimates, y).statistic ** 2
        for value, error, beta in zip(estimates, errors, standardised, strict=True):
            bounds = value + error * np.array(t.interval(0.95))
            lines.append([count, value, error, 2 * t.sf(abs(value / error)), *bounds, beta, r2])
    save("trends/regression.npy", lines)


def record_sweep() -> None:
    """Rows sorted by set and seed rather than by cell, and those of cells.csv from `seeds` on."""
    cells = list(itertools.product(["pool4", "<b>'pool5"], ["channel"], [0.5, 1]))
    sets, seeds = 3, 4
    accuracies = np.random.default_rng(3).uniform(0.3, 0.9, (sets, seeds, len(cells), 2))
    rows = [
        [*cells[cell], seed, name, "own", 5, 0.5, 0.5, 0.5, 0.25, *accuracies[name, seed, cell], 1]
        for name, seed, cell in np.ndindex(sets, seeds, len(cells))
    ]
    write_table("sweep", "place,shape,intensity,seed," + COLUMNS, rows)
    lines = []
    for by_test in accuracies.mean(0).transpose(1, 2, 0):
        lines += [[seeds, base, base, base, 0] for base in (0.5, 0.25)]
        for values, base in zip(by_test, (0.5, 0.25), strict=True):
            bounds = stats.ttest_1samp(values, 0).confidence_interval()
            lines.append([seeds, values.mean(), *bounds, values.mean() - base])
    save("trends/cells.npy", lines)


if __name__ == "__main__":
    write_tied_table(answer("trends/tied.csv"))
    record("tied", answer("trends/tied.csv"))
    write_small_table()
    record("small", answer("trends/small.csv"))
    record_regression()
    record_sweep()
    wilson = [stats.binomtest(hits, 16).proportion_ci(method="wilson") for hits in range(17)]
    save("trends/wilson.npy", wilson)
    if SHARED.exists():
        record("paper", SHARED / "gain-paper/results.csv")
