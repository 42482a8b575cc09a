"""Exact values from every graph on a few vertices, against the lemmas and the estimates."""

import math
from functools import reduce

import numpy as np
import pytest

import lowdeg_bench as lb
from hypercube import POLYNOMIALS, evaluate_on_cube
from lowdeg_bench.loading.registry import get_installed_registry
from lowdeg_bench.proof import log_stable_path
from lowdeg_plugins.algorithms.polynomials.fourier import FourierPolynomial


class Cube:
    """The values of f on the whole hypercube. Axis i is the i-th pair of the path's order."""

    def __init__(self, algorithm, p, omega):
        self.f = evaluate_on_cube(algorithm, p, omega)
        self.m, self.p = self.f.ndim - 1, p
        self.weight = reduce(np.multiply.outer, [np.array([1 - p, p])] * self.m)
        self.norm2 = self.compute_mean((self.f**2).sum(-1))
        self.jumps = [((self.f - np.flip(self.f, i)) ** 2).sum(-1) for i in range(self.m)]
        self.influence = p * (1 - p) * sum(map(self.compute_mean, self.jumps))

    def compute_mean(self, values):
        return (self.weight * values).sum()

    def compute_sensitivity(self, rho):
        smooth = self.f
        for i in range(self.m):
            resampled = np.average(smooth, axis=i, weights=[1 - self.p, self.p], keepdims=True)
            smooth = rho * smooth + (1 - rho) * resampled
        return 1 - self.compute_mean((self.f * smooth).sum(-1)) / self.norm2

    def count_bad_pairs(self, c):
        """Return the sum over i of P[B_i(Y)] at level `c`."""
        return sum(self.compute_mean(jump >= c * self.norm2) for jump in self.jumps)

    def compute_no_bad_probability(self, c, sweeps):
        """Return q(y) of Lemma 2.8, computed backwards from the end of `sweeps` sweeps."""
        q = np.ones_like(self.weight)
        for i in list(range(self.m))[::-1] * sweeps:
            stay = self.weight / (self.weight + np.flip(self.weight, i))
            q = stay * q + (1 - stay) * (self.jumps[i] < c * self.norm2) * np.flip(q, i)
        return q


@pytest.mark.slow
@pytest.mark.parametrize("name", POLYNOMIALS)
@pytest.mark.parametrize(("degree", "n", "p"), [(1, 4, 0.5), (2, 5, 0.2), (3, 4, 0.3)])
def test_built_in_polynomials_satisfy_lemmas(name, degree, n, p):
    fields = get_installed_registry().find("algorithm", name).get_parameter_schema().model_fields
    rule = {"rule": "local"} if "rule" in fields and fields["rule"].is_required() else {}
    setting = {"degree": degree} if "degree" in fields else {"size": 2}
    algorithm = lb.algorithm(name, **setting, **rule)
    algorithm.setup(lb.model("gnp", n=n, p=p))
    cube = Cube(algorithm, p, lb.Randomness.from_seed(n, degree))
    degree = algorithm.degree
    assert cube.influence > 0
    assert cube.influence <= degree * cube.norm2 * (1 + 1e-6)
    for rho in (0.01, 0.5, 0.99):
        assert math.log1p(-cube.compute_sensitivity(rho)) / math.log(rho) <= degree + 1e-6
    entropy = -p * math.log(p) - (1 - p) * math.log(1 - p)
    for c in (0.01, 0.1, 0.5, 2):
        assert c * p / 2 * cube.count_bad_pairs(c) <= degree  # Lemma 2.7
        for sweeps in (1, 2):
            q = cube.compute_no_bad_probability(c, sweeps)
            assert (
                -cube.compute_mean(np.log(q)) <= entropy * sweeps * cube.count_bad_pairs(c) + 1e-9
            )  # Lemma 2.8
            assert math.log(cube.compute_mean(q)) >= log_stable_path(p, sweeps, degree, c)


def assert_estimates(summary, name, exact):
    """Assert that `name` is within about four small standard errors of `exact`, or 20% if open."""
    low, high = summary[f"{name}_ci"]
    if high is None:
        assert low <= exact and summary[name] == pytest.approx(exact, rel=0.2)
    else:
        assert abs(summary[name] - exact) <= high - low < 0.5 * exact


class MemoizedFourier(FourierPolynomial):
    """Evaluates each input once. The metrics sample the same 64 graphs thousands of times."""

    def evaluate(self, graph, omega):
        memo = vars(self).setdefault("_memo", {})
        key = graph.p, graph.edges().tobytes(), omega.labels.tobytes()
        if key not in memo:
            memo[key] = super().evaluate(graph, omega)
        return memo[key].copy()


CASES = [(lb.algorithm("greedy"), 0.26), (MemoizedFourier(degree=2), 0.19)]


@pytest.fixture(scope="module", params=CASES, ids=lambda case: case[0].name)
def case(request):
    algorithm, c = request.param
    omega = lb.Randomness.from_seed(4, 1)
    return Cube(algorithm, 0.3, omega), c, (lb.model("gnp", n=4, p=0.3), algorithm), omega


@pytest.mark.slow
def test_stability_agrees_with_enumeration(summarize_cell, case):
    cube, _, cell, omega = case
    summary = summarize_cell(lb.metric("stability", rho=0.6), *cell, 3000, omega)
    assert_estimates(summary, "sensitivity", cube.compute_sensitivity(0.6))
    assert_estimates(
        summary, "degree_bound", math.log1p(-cube.compute_sensitivity(0.6)) / math.log(0.6)
    )


@pytest.mark.slow
@pytest.mark.parametrize("samples", [1, 200])
def test_influence_agrees_with_enumeration(summarize_cell, case, samples):
    cube, c, cell, omega = case
    summary = summarize_cell(lb.metric("influence", samples=samples, c=c), *cell, 250, omega)
    assert_estimates(summary, "influence", cube.influence)
    assert_estimates(summary, "degree_bound", cube.influence / cube.norm2)
    assert_estimates(summary, "bad_edges", 0.3 * cube.count_bad_pairs(c))
    assert_estimates(summary, "lemma_2_7", c * 0.3 / 2 * cube.count_bad_pairs(c))


@pytest.mark.slow
def test_path_agrees_with_enumeration(summarize_cell, case):
    cube, c, cell, omega = case
    summary = summarize_cell(lb.metric("path", c=c), *cell, 250, omega)
    assert_estimates(summary, "bad_steps", 2 * 0.3 * 0.7 * cube.count_bad_pairs(c))
    exact = cube.compute_mean(cube.compute_no_bad_probability(c, 1))
    assert abs(summary["no_bad_share"] - exact) < 4 * math.sqrt(exact * (1 - exact) / 250)
    largest = max(jump.max() for jump in cube.jumps) / cube.norm2
    assert summary["largest_jump"] == pytest.approx(largest, rel=0.2)
