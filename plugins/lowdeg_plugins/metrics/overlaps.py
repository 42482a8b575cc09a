"""The distribution of the overlap between two runs on correlated graphs."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from lowdeg_bench import Column, Curve, Metric, Output, Randomness, Trial
from lowdeg_plugins.metrics.fixed_omega import (
    HIDDEN_RANDOMNESS,
    count_common_vertices,
    describe_output,
    get_resampled_graph,
    has_hidden_randomness,
)
from lowdeg_plugins.metrics.intervals import (
    Measurements,
    estimate_overlap,
    get_column,
    get_set_capacity,
)

_MAX_QUANTILES = 101


class Overlaps(Metric):
    """The overlap of the sets found on two correlated graphs, under one omega and under two.

    Y' is Y with each pair redrawn with probability 1 - rho, and a trial's overlap is
    2 |S & S'| / (|S| + |S'|). Swept over rho, this is the picture of the overlap gap (Gamarnik and
    Sudan, 2014). A stable algorithm's overlaps pass through every value from its floor to 1, so it
    cannot find sets whose overlaps avoid a range. An unstable one's drop at once.

    Parameters
    ----------
    rho
        The probability that a pair is not redrawn. At 1 the graph is the same, and any model works.

    Examples
    --------
    >>> import lowdeg_bench as lb
    >>> model, algorithm = lb.model("gnp", n=200, d=5), lb.algorithm("greedy")
    >>> graph, omega = model.sample(np.random.default_rng(1)), lb.Randomness.from_seed(200, 1)
    >>> given = {"model": model, "algorithm": algorithm, "graph": graph, "omega": omega}
    >>> output, phi = lb.execute(algorithm, graph, omega), model.references()["phi"]
    >>> trial = lb.Trial(**given, output=output, phi=phi, number=0, seed=1)
    >>> Overlaps(rho=1).measure(trial)["same_omega"]
    1.0
    """

    name = "overlaps"
    rho: float = Field(default=0.99, ge=0, le=1, description="probability of keeping a pair")

    columns: ClassVar[Mapping[str, str | Column]] = {
        "same_omega": Column(
            "overlap, same ω",
            legend="overlap, same ω: the vertices common to the sets found before and after a "
            "share 1 − rho of the graph's pairs is redrawn, over their mean size. Both runs have "
            "the same random input ω.",
        ),
        "independent_omega": Column(
            "overlap, new ω",
            legend="overlap, new ω: that overlap when the second run has an independent ω.",
        ),
    }
    curves = (
        Curve("rho", "same_omega_quantiles", "ρ", "overlap under the same ω"),
        Curve("rho", "independent_omega_quantiles", "ρ", "overlap under independent ω"),
    )

    def measure(self, trial: Trial) -> Mapping[str, Any]:
        graph = trial.graph if self.rho == 1 else get_resampled_graph(trial, self.rho)
        independent_omega = trial.shared(
            "independent omega",
            lambda rng: Randomness.from_seed(graph.n, int(rng.integers(2**63))),
        )
        measurement = describe_output(trial) | {"hidden_randomness": has_hidden_randomness(trial)}
        if not measurement["hidden_randomness"]:
            measurement |= _measure_overlap("same_omega", trial.output, trial.run(graph))
        return measurement | _measure_overlap(
            "independent_omega", trial.output, trial.run(graph, independent_omega)
        )

    def summarize(self, values: Measurements) -> Mapping[str, Any]:
        hidden = any(value["hidden_randomness"] for value in values)
        same_omega = _summarize_overlaps("same_omega", [] if hidden else values)
        if self.rho == 1 and same_omega["same_omega"]:  # a run compared with itself is no estimate
            same_omega["same_omega_ci"] = 1.0, 1.0
        return {
            **same_omega,
            **_summarize_overlaps("independent_omega", values),
            "hidden_randomness": hidden,
            "note": HIDDEN_RANDOMNESS if hidden else None,
        }


def _measure_overlap(name: str, first: Output, second: Output) -> dict[str, float | None]:
    common, sizes = count_common_vertices(first, second), first.kept + second.kept
    return {
        name: 2 * common / sizes if sizes else None,
        f"{name}_common": common,
        f"{name}_sizes": sizes,
    }


def _summarize_overlaps(name: str, values: Measurements) -> dict[str, Any]:
    """Return overlap `name` as a ratio of means, with quantiles: every value, in a small cell."""
    mean = interval = quantiles = None
    if overlaps := [value[name] for value in values if value[name] is not None]:
        common, sizes = get_column(values, f"{name}_common"), get_column(values, f"{name}_sizes")
        mean, interval = estimate_overlap(common, sizes, get_set_capacity(values))
        levels = np.linspace(0, 1, min(len(overlaps), _MAX_QUANTILES))
        quantiles = np.quantile(overlaps, levels, method="nearest").tolist()
    return {name: mean, f"{name}_ci": interval, f"{name}_quantiles": quantiles}
