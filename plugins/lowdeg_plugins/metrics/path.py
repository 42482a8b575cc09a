"""An algorithm's output along the interpolation path (Definition 2.1, Proposition 2.6)."""

from array import array
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from lowdeg_bench import Column, Curve, InterpolationPath, Output, Trial
from lowdeg_bench.proof import log_stable_path
from lowdeg_bench.statistics import Estimate, share_interval, tail_dominated
from lowdeg_plugins.metrics.bad_edges import C_HELP, count_bad_flips, estimate_norm2
from lowdeg_plugins.metrics.fixed_omega import (
    FixedOmegaMetric,
    compute_distance,
    count_common_vertices,
)
from lowdeg_plugins.metrics.intervals import (
    Measurements,
    estimate_mean,
    estimate_overlap,
    estimate_relative_count,
    get_column,
    get_set_capacity,
    is_rounded,
)
from lowdeg_plugins.metrics.walking import check_step_count, get_trial_path

_CURVE_POINT_COUNT = 40


class Path(FixedOmegaMetric[InterpolationPath]):
    """Walk the interpolation path: c-bad steps, the largest jump, and the overlap with the start.

    A jump is |f(Y^(t)) - f(Y^(t-1))|^2 / E|f|^2, so a step is c-bad if its jump is at least c.
    For a polynomial of degree D, a share of at least p^(4LD/c) of the paths have no bad step.

    Parameters
    ----------
    sweeps
        L, the passes over all pairs.
    checkpoints
        Evaluate only so many points, with both ends. By default every changing step is taken.
    c
        A step is c-bad if it moves f by at least c E|f|^2.

    Examples
    --------
    >>> import lowdeg_bench as lb
    >>> model, algorithm = lb.model("gnp", n=200, d=5), lb.algorithm("greedy")
    >>> graph, omega = model.sample(np.random.default_rng(1)), lb.Randomness.from_seed(200, 1)
    >>> given = {"model": model, "algorithm": algorithm, "graph": graph, "omega": omega}
    >>> output, phi = lb.execute(algorithm, graph, omega), model.references()["phi"]
    >>> trial = lb.Trial(**given, output=output, phi=phi, number=0, seed=1)
    >>> len(Path(checkpoints=5).measure(trial)["common"])
    5
    """

    name = "path"
    sweeps: int = Field(default=1, ge=1, le=1000, description="L, the passes over all pairs")
    checkpoints: int | None = Field(
        default=None, ge=2, le=10**4, description="evaluate only so many points, with both ends"
    )
    c: float = Field(default=0.01, gt=0, description=C_HELP)

    summary_names = (
        *("position", "overlap", "overlap_ci", "final_overlap", "final_overlap_ci"),
        *("changing_steps", "bad_steps", "bad_steps_ci", "largest_jump"),
        *("no_bad_share", "no_bad_share_ci", "log_no_bad_bound", "degree"),
    )
    columns: ClassVar[Mapping[str, str | Column]] = {
        "final_overlap": Column(
            "end overlap",
            legend="end overlap: the vertices common to the sets at the two ends of the path, over "
            "their mean size. Along the path, every pair of vertices is redrawn.",
        ),
        "bad_steps": Column(
            "bad steps",
            legend="bad steps: the mean number of steps on a path whose jump is at least c.",
        ),
        "largest_jump": Column(
            "max jump",
            legend="max jump: the largest jump in any trial. A step's jump is the squared change "
            "in the output f, over E|f|².",
        ),
    }
    curves = (Curve("position", "overlap", "sweeps along the path", "overlap with the start"),)

    @property
    def _point_count(self) -> int:
        return self.checkpoints or max(1, _CURVE_POINT_COUNT // self.sweeps) * self.sweeps + 1

    def prepare(self, trial: Trial) -> InterpolationPath:
        path = get_trial_path(trial, self.sweeps)
        if not self.checkpoints:
            check_step_count(path, "give checkpoints, or lower n")
        return path

    def measure_perturbation(self, trial: Trial, path: InterpolationPath) -> dict[str, Any]:
        start, times = trial.output, path.times(self._point_count)
        common: list[int] = []
        sizes: list[int] = []
        measurement = {"common": common, "sizes": sizes, "p": trial.graph.p}

        def record_output(output: Output) -> None:
            common.append(count_common_vertices(start, output))
            sizes.append(output.kept)

        if self.checkpoints:
            for t in times:
                record_output(trial.run(path.at(t)) if t else start)
            return measurement
        distances, previous = array("d"), start
        for step in path.steps():
            while times[len(sizes)] < step.t:
                record_output(previous)
            output = trial.run(step.graph)
            distances.append(compute_distance(previous, output))
            previous = output
        while len(sizes) < len(times):
            record_output(previous)
        norm2, largest = estimate_norm2(trial), max(distances, default=0.0)
        return measurement | {
            "changing_steps": len(distances),
            "bad_steps": count_bad_flips(np.asarray(distances), self.c, norm2),
            "largest_jump": _compute_jump(largest, norm2),
            "norm2": norm2,
        }

    def aggregate(self, values: Measurements, notes: list[str]) -> dict[str, Any]:
        common, sizes = get_column(values, "common"), get_column(values, "sizes")
        capacity, start_sizes = get_set_capacity(values), sizes[:, 0]
        curve = [
            estimate_overlap(common[:, i], start_sizes + sizes[:, i], capacity)
            for i in range(self._point_count)
        ]
        if curve[0].interval:  # the start is compared with itself, which is no estimate
            curve[0] = Estimate(1.0, (1.0, 1.0))
        degree, p = values[0]["degree"], get_column(values, "p")
        summary: dict[str, Any] = {
            "position": [
                self.sweeps * i / (self._point_count - 1) for i in range(self._point_count)
            ],
            "overlap": [point.value for point in curve],
            "overlap_ci": [point.interval for point in curve],
            "final_overlap": curve[-1].value,
            "final_overlap_ci": curve[-1].interval,
            "degree": degree,
        }
        if degree is not None and p.min() > 0 and p.max() <= 0.5:
            summary["log_no_bad_bound"] = log_stable_path(p.min(), self.sweeps, degree, self.c)
        return summary if self.checkpoints else summary | _summarize_steps(values, notes)


def _compute_jump(squared_distance: float, norm2: float) -> float | None:
    """Return `squared_distance` / `norm2`, or None for infinity: f was 0 on every pilot graph."""
    if not squared_distance:
        return 0.0
    return squared_distance / norm2 if norm2 else None


def _summarize_steps(values: Measurements, notes: list[str]) -> dict[str, Any]:
    bad_counts = get_column(values, "bad_steps")
    largest = float(get_column(values, "largest_jump").max())
    no_bad_count = int(np.count_nonzero(bad_counts == 0))
    if tail_dominated(get_column(values, "norm2")):
        notes.append("a rough c-bad level: a few trials hold most of |f|²")
    if is_rounded(values):
        interval = estimate_mean(bad_counts).interval
    else:
        interval = estimate_relative_count(bad_counts, np.ones(len(bad_counts))).interval
    return {
        "changing_steps": float(get_column(values, "changing_steps").mean()),
        "bad_steps": float(bad_counts.mean()),
        "bad_steps_ci": interval,
        "largest_jump": largest if largest < np.inf else None,
        "no_bad_share": no_bad_count / len(values),
        "no_bad_share_ci": share_interval(no_bad_count, len(values)),
    }
