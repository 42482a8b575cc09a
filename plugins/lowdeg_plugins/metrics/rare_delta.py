"""Definition 1.2's delta, far below 1/trials."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from lowdeg_bench import Column, Curve, GraphModel, Metric, Outcomes, Skip, Target, Trial
from lowdeg_bench.statistics import share_interval
from lowdeg_plugins.metrics.intervals import Measurements
from lowdeg_plugins.metrics.rates import Point, build_law_guides
from lowdeg_plugins.metrics.splitting import Event, Run, Splitter, estimate_probability

_MIN_SAMPLED_DELTA = 0.2  # from here on, splitting adds nothing to the independent samples
_NEGLIGIBLE_SHARE = 0.01  # the second event is followed down to this share of the first's estimate


class RareDelta(Metric):
    """The probability of a size below k, by multilevel splitting, for any algorithm on G(n, p).

    A particle is a graph and its omega. The third or so with the smallest sets are cloned, and
    moved by Markov steps that keep their sets that small, until they fall below k. Delta is the
    product of the surviving shares. A polynomial has a second splitting, on its rounding errors,
    and the two are added. A failure that neither score leads to stays invisible.

    It runs once for a cell, at the suite's target, and calls the algorithm about
    `repeats * particles * moves * ln(1/delta)` times.

    Parameters
    ----------
    particles
        The graphs in each run, which are all in memory at once.
    moves
        The Markov steps of each particle at each level.
    repeats
        The independent runs, whose spread gives the interval.
    floor
        A run stops below this probability, and delta is then 0 with an upper bound.

    Examples
    --------
    >>> import lowdeg_bench as lb
    >>> model, algorithm = lb.model("gnp", n=100, d=5), lb.algorithm("greedy")
    >>> graph, omega = model.sample(np.random.default_rng(1)), lb.Randomness.from_seed(100, 1)
    >>> given = {"model": model, "algorithm": algorithm, "graph": graph, "omega": omega}
    >>> output = lb.execute(algorithm, graph, omega)
    >>> trial = lb.Trial(**given, output=output, number=0, seed=1, target=lb.Target(k=28))
    >>> metric = RareDelta(particles=50, moves=5)
    >>> low, high = metric.summarize([metric.measure(trial)])["delta_ci"]
    >>> low < model.compute_greedy_delta(28) < high
    True
    """

    name = "rare_delta"
    once_per_cell = True
    particles: int = Field(default=200, ge=20, le=10**6, description="graphs in each run")
    moves: int = Field(default=20, ge=1, description="steps of each particle at each level")
    repeats: int = Field(default=5, ge=2, description="independent runs, for the interval")
    floor: float = Field(default=1e-12, ge=1e-100, lt=1, description="smallest delta to resolve")

    columns: ClassVar[Mapping[str, str | Column]] = {
        "delta": Column(
            "δ by splitting",
            legend="δ by splitting: the probability of size < k. It misses a failure that neither "
            "smaller sets nor more rounding errors lead to.",
            style="probability",
        ),
        "sampled_delta": Column(
            "δ by sampling",
            legend="δ by sampling: the share of the independent starting graphs with size < k. Its "
            "interval holds for any failure.",
            style="probability",
        ),
    }
    curves = (
        Curve("model.n", "delta", "vertices n", "δ by splitting", figure="delta-n", log=True),
    )

    def memory(self, model: GraphModel) -> float:
        return self.particles * model.memory() if model.independent_edges else 0

    def measure(self, trial: Trial) -> Mapping[str, Any]:
        n, model, target = trial.graph.n, trial.model, trial.target or Target()
        if not model.independent_edges:
            raise Skip(f"it needs G(n, p), as from gnp or gnp_half, not {model.name}")
        outcomes = Outcomes.of(kept=np.arange(n + 1), n=n, phi=trial.phi or np.nan, target=target)
        if outcomes.mean_k is None:
            raise Skip("there is no k, since Phi is undefined for this model; give the target a k")
        events = _list_failure_events(trial, outcomes)
        splitter = Splitter(trial, self.particles, self.moves)
        runs: dict[str, list[Run]] = {}
        failure_count, floor = 0, self.floor
        for event in events:
            runs[event.name] = []
            for repeat in range(self.repeats):
                splitter.status = title = f"run {repeat + 1} of {self.repeats}"
                particles = splitter.sample_particles()
                failure_count += sum(
                    any(other.get_score(particle) <= other.last_level for other in events)
                    for particle in particles
                )
                runs[event.name].append(splitter.run(particles, event, floor, title))
                del particles
            estimate, _, _ = estimate_probability(runs[event.name], self.particles)
            floor = max(floor, _NEGLIGIBLE_SHARE * estimate)
        return {
            "k": float(outcomes.k[0]),
            "eta": float(outcomes.eta[0]),
            "calls": splitter.call_count,
            "samples": len(events) * self.repeats * self.particles,
            "failures": failure_count,
            "runs": [list(map(list, event_runs)) for event_runs in runs.values()],
        }

    def summarize(self, values: Measurements) -> Mapping[str, Any]:
        measurement = values[0]
        sampled = measurement["failures"] / measurement["samples"]
        sampled_interval = share_interval(measurement["failures"], measurement["samples"])
        summary = {
            "delta": sampled,
            "delta_ci": sampled_interval,
            "sampled_delta": sampled,
            "sampled_delta_ci": sampled_interval,
            **{key: measurement[key] for key in ("k", "eta", "calls")},
        }
        if sampled >= _MIN_SAMPLED_DELTA:
            return summary
        runs = [[Run(*run) for run in event_runs] for event_runs in measurement["runs"]]
        terms = [estimate_probability(event_runs, self.particles) for event_runs in runs]
        estimates, lows, highs = zip(*terms, strict=True)
        delta = min(sum(estimates), 1.0)  # the events may overlap, so only the upper ends add up
        summary |= {"delta": delta, "delta_ci": (max(lows), min(sum(highs), 1.0))}
        if not delta and any(run.share is None for event_runs in runs for run in event_runs):
            summary["note"] = f"δ is only bounded: a run passed floor = {self.floor:g}"
        elif not delta:
            summary["note"] = "δ is only bounded: all particles tied above k; raise particles"
        return summary

    def guides(
        self, curve: Curve, lines: Mapping[str, Sequence[Point]]
    ) -> tuple[dict[str, list[tuple[float, float]]], str]:
        return build_law_guides(lines)


def _list_failure_events(trial: Trial, outcomes: Outcomes) -> list[Event]:
    """Return the events whose union is size < k. `outcomes` has every size from 0 to n."""
    too_small = Event("size", attrgetter("kept"), int((~outcomes.reached).sum()) - 1)
    tolerated = replace(outcomes, errors=outcomes.kept).tolerated
    if not trial.algorithm.real_valued or tolerated.all():
        return [too_small]
    return [Event("errors", lambda particle: -particle.errors, -int(tolerated.sum())), too_small]
