"""The proof of Theorem 1.3, run on an algorithm: does it build the forbidden structure?"""

import math
from collections import Counter
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from lowdeg_bench import Column, Curve, InterpolationPath, Output, Skip, Trial
from lowdeg_bench.kernels import Array
from lowdeg_bench.proof import (
    SPARSE_UP_TO,
    Proof,
    lemma_2_2_exponent,
    lemma_2_4_exponent,
    phi_at_probability,
    proposition_2_3_exponent,
    sets_needed,
    sparse_phi,
    threshold_log10_d,
)
from lowdeg_bench.statistics import Estimate, share_interval, tail_dominated
from lowdeg_plugins.metrics.fixed_omega import FixedOmegaMetric
from lowdeg_plugins.metrics.intervals import (
    Measurements,
    estimate_mean,
    estimate_relative_count,
    get_column,
    get_set_capacity,
    is_rounded,
)
from lowdeg_plugins.metrics.walking import check_step_count, get_trial_path

OUTCOMES = ("cannot_fit", "too_small", "no_next_set", "jumped", "found")


class OverlapGap(FixedOmegaMetric[InterpolationPath]):
    """Pick sets along the path as the proof does, and report the step at which the argument fails.

    S_1 is the start's set, and S_k the first with epsilon Phi/4 vertices outside the earlier ones.
    They are the structure of Proposition 2.3 if (ii) each has (1 + epsilon) Phi vertices and (iii)
    none has more than epsilon Phi/2 new ones. The outcome is the first of `OUTCOMES` that applies.

    Parameters
    ----------
    epsilon
        The sets must have (1 + epsilon) Phi vertices.
    sets
        K, the number of sets. By default it is the proof's ceil(1 + 5/epsilon^2).

    Examples
    --------
    >>> import lowdeg_bench as lb
    >>> model, algorithm = lb.model("gnp", n=200, d=5), lb.algorithm("greedy")
    >>> graph, omega = model.sample(np.random.default_rng(1)), lb.Randomness.from_seed(200, 1)
    >>> given = {"model": model, "algorithm": algorithm, "graph": graph, "omega": omega}
    >>> output, phi = lb.execute(algorithm, graph, omega), model.references()["phi"]
    >>> trial = lb.Trial(**given, output=output, phi=phi, number=0, seed=1)
    >>> OverlapGap(epsilon=0.8, sets=2).measure(trial)["outcome"]
    'too_small'
    """

    name = "overlap_gap"
    epsilon: float = Field(default=1, ge=0.01, le=100, description="sets of (1 + epsilon) Phi")
    sets: int | None = Field(
        default=None, ge=2, le=10**5, description="K; by default ceil(1 + 5/epsilon^2)"
    )

    summary_names = (
        *("outcome", *OUTCOMES, "found_ci", "sets_picked", "smallest_size", "largest_new"),
        *("set", "sizes", "new", "position", "sweep_overlap", "sweep_overlap_ci"),
        *("K", "T", "eta", "gamma", "c", "degree", "log_delta", "log_delta_at_d"),
        *("lemma_2_2_log_count", "proposition_2_3_log_count", "lemma_2_4_log_count"),
        *("lemma_2_2_exponent", "proposition_2_3_exponent", "lemma_2_4_exponent"),
        "threshold_log10_d",
    )
    columns: ClassVar[Mapping[str, str | Column]] = {
        "outcome": Column(
            "outcome",
            legend="outcome: the most frequent result of picking the proof's K sets along the "
            "path. cannot_fit: they need more than n vertices; too_small: one has fewer than "
            "(1 + ε)Φ; no_next_set: the path gave fewer than K; jumped: one has more than εΦ/2 "
            "new vertices; found: all conditions hold.",
        ),
        "smallest_size": Column(
            "min |S|/Φ",
            legend="min |S|/Φ: the smallest picked set of any trial. The proof needs 1 + ε.",
        ),
        "largest_new": Column(
            "max new/Φ",
            legend="max new/Φ: the most vertices that a set added to the earlier ones. The proof "
            "allows ε/2.",
        ),
    }
    curves = (Curve("set", "position", "k", "sweeps until S_k"),)

    def prepare(self, trial: Trial) -> InterpolationPath:
        path = get_trial_path(trial, (self.sets or sets_needed(self.epsilon)) - 1)
        if not trial.phi:
            raise Skip("Phi is undefined for this model, and the proof measures its sets in Phi")
        check_step_count(path, "lower n")
        return path

    def measure_perturbation(self, trial: Trial, path: InterpolationPath) -> dict[str, Any]:
        n, d = trial.graph.n, trial.graph.n * trial.graph.p
        proof = Proof(n, d, self.epsilon, self.sets, trial.phi)
        eta, allowed = proof.eta, proof.new_sizes

        def round_output(output: Output) -> Array:
            return output.mask if output.size(eta) else np.zeros(n, bool)

        first = round_output(trial.output)
        later = round_output(trial.run(path.at(path.pairs)))
        unseen, sizes = ~first, [trial.output.size(eta)]
        new_counts, times = sizes.copy(), [0]
        steps, unseen_count = path.steps(), n - sizes[0]
        # Once too few vertices are unseen, no later set can have enough new ones.
        while (
            len(sizes) < proof.K and unseen_count >= allowed.start and (step := next(steps, None))
        ):
            output = trial.run(step.graph)
            if (count := int(np.count_nonzero(round_output(output) & unseen))) >= allowed.start:
                unseen &= ~output.mask
                unseen_count -= count
                sizes.append(output.kept)
                new_counts.append(count)
                times.append(step.t)
        conditions = (
            not proof.fits,
            min(sizes) < proof.least_size,
            len(sizes) < proof.K,
            any(count not in allowed for count in new_counts[1:]),
            True,
        )
        return {
            "outcome": OUTCOMES[conditions.index(True)],
            "sizes": [size / proof.Phi for size in sizes],
            "new": [count / proof.Phi for count in new_counts],
            "position": [t / path.pairs for t in times],
            "sweep_common": int(np.count_nonzero(first & later)),
            "n": n,
            "d": d,
            "phi": proof.Phi,
            "norm2": trial.output.norm2,
        }

    def aggregate(self, values: Measurements, notes: list[str]) -> dict[str, Any]:
        counts = Counter(value["outcome"] for value in values)
        set_counts = [len(value["sizes"]) for value in values]
        summary: dict[str, Any] = {outcome: counts[outcome] / len(values) for outcome in OUTCOMES}
        summary |= {
            "outcome": max(OUTCOMES, key=counts.__getitem__),
            "found_ci": share_interval(counts["found"], len(values)),
            "sets_picked": float(np.mean(set_counts)),
            "smallest_size": min(min(value["sizes"]) for value in values),
            "largest_new": max((b for value in values for b in value["new"][1:]), default=None),
            "set": list(range(1, max(set_counts) + 1)),
        }
        for key in ("sizes", "new", "position"):
            summary[key] = [
                float(np.mean([value[key][k] for value in values if k < len(value[key])]))
                for k in range(max(set_counts))
            ]
        summary["sweep_overlap"], summary["sweep_overlap_ci"] = _estimate_sweep_overlap(values)
        if len(counts) > 1:
            outcome_counts = ", ".join(f"{count} {name}" for name, count in counts.most_common())
            notes.append(f"outcomes: {outcome_counts}")
        if len({(value["n"], value["d"]) for value in values}) > 1:
            notes.append("the proof's numbers are blank, since n or d varies between trials")
            return summary
        return summary | self._compute_proof_values(values, notes)

    def _compute_proof_values(self, values: Measurements, notes: list[str]) -> dict[str, Any]:
        n, d, phi, degree = (values[0][key] for key in ("n", "d", "phi", "degree"))
        epsilon, norms = self.epsilon, get_column(values, "norm2")
        proof = Proof(n, d, epsilon, self.sets, phi)
        gamma = max(1.0, float((norms / len(norms)).sum()) / ((1 + epsilon) * phi))
        summary: dict[str, float | None] = {
            "K": proof.K,
            "T": proof.T,
            "eta": proof.eta,
            "degree": degree,
            "gamma": gamma,
            "c": proof.c(gamma),
            "lemma_2_2_log_count": proof.lemma_2_2_log_count(),
            "proposition_2_3_log_count": proof.proposition_2_3_log_count(),
            "lemma_2_4_log_count": proof.lemma_2_4_log_count(),
        }
        if tail_dominated(norms):
            notes.append("gamma, c and log_delta are rough: a few trials hold most of |f|²")
        elif is_rounded(values):
            notes.append("gamma, c and log_delta use the sampled |f|², which E|f|² may far exceed")
        # The limits, and eq. 11, are those of Theorem 1.3, whose scale G(n, 1/2) does not share.
        scales = [sparse_phi(n, d)]
        if d / n <= SPARSE_UP_TO:
            scales.append(phi_at_probability(n, d / n))
        if any(scale and math.isclose(phi, scale) for scale in scales):
            summary["lemma_2_2_exponent"] = lemma_2_2_exponent(math.log(d), epsilon)
            summary["lemma_2_4_exponent"] = lemma_2_4_exponent(math.log(d), epsilon, proof.K)
            exponent = proposition_2_3_exponent(math.log(d), epsilon, proof.K)
            threshold = threshold_log10_d(epsilon, proof.K)
            summary |= {"proposition_2_3_exponent": exponent, "threshold_log10_d": threshold}
            if degree is not None and d <= n / 2:
                summary["log_delta"] = proof.log_delta(degree, gamma)
                summary["log_delta_at_d"] = proof.log_delta(degree, gamma, any_d=False)
            d_range = "for no d" if threshold is None else f"past d = 10^{threshold:.1f}"
            notes.append(f"Proposition 2.3's exponent for {proof.K} sets is negative {d_range}")
            if lemma_2_2_exponent(math.log(d), epsilon - 1) < 0:
                notes.append(
                    f"as n grows at this d, even one set of {1 + epsilon:g} Φ is ruled out by the "
                    "first moment, so the proof adds nothing here"
                )
        return {key: x for key, x in summary.items() if x is not None and math.isfinite(x)}


def _estimate_sweep_overlap(values: Measurements) -> Estimate:
    """Return Lemma 2.4's overlap in `values`, divided by Phi."""
    common, phi = get_column(values, "sweep_common"), get_column(values, "phi")
    if (capacity := get_set_capacity(values)) is None:
        return estimate_relative_count(common, phi)
    return estimate_mean(common / phi.mean(), capacity / phi.mean())
