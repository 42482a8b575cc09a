"""Paired differences, winners, shares of the optimum, and data sets."""

import numpy as np
import pytest
from scipy import stats

import lowdeg_bench as lb

PLUGINS = """
    class Empty(lb.GraphModel):
        name = "empty"
        n: int = 0
        def instances(self):
            return None if self.n else {f"n{n}": self.replace(n=n) for n in (10, 20, 40)}
        def references(self):
            return {"best_known": self.n - 1}
        def sample(self, rng):
            return lb.Graph.from_edges(self.n, [])

    class Take(lb.Algorithm):
        name = "take"
        short: int = 0
        noise: int = 0
        proven: bool = False
        def run(self, graph, omega):
            size = graph.n - self.short - int(omega.labels[self.noise] * self.noise)
            return lb.Solution(range(size), {"proven": self.proven})
"""


def test_paired_difference_matches_scipy(workspace):
    results = workspace.run(
        "trials: 15\nmodels: {gnp_half: {n: 40}}\nalgorithms: [min_degree, greedy]"
    )
    min_degree, greedy = np.reshape([row["size"] for row in results.trials()], (2, 15))
    versus = results.cells[0]["versus"]
    expected, (low, high) = stats.ttest_rel(min_degree, greedy), versus["difference_ci"]
    assert versus["p_value"] == pytest.approx(expected.pvalue)
    assert low == pytest.approx(expected.confidence_interval().low)
    assert high > expected.confidence_interval().high  # min_degree never loses, so skew is allowed
    counts = [
        (min_degree > greedy).sum(),
        (min_degree == greedy).sum(),
        (min_degree < greedy).sum(),
    ]
    assert [versus[key] for key in ("wins", "ties", "losses")] == counts
    assert [cell["winner"] for cell in results.cells] == [True, False]
    swapped = lb.report(workspace.store, baseline="Min-Degree").cells[1]["versus"]
    assert (swapped["difference"], swapped["verdict"]) == (-versus["difference"], "worse")


@pytest.mark.parametrize(
    ("trials", "other_params", "has_winner"),
    [(6, "{short: 1}", True), (3, "{short: 1}", False), (6, "{noise: 1}", False)],
)
def test_winner_requires_significant_difference(workspace, trials, other_params, has_winner):
    workspace.write_plugin(PLUGINS)
    suite = f"plugins: mine.py\ntrials: {trials}\nmodels: {{empty: {{n: 9}}}}\n"
    cells = workspace.run(f"{suite}algorithms: [take, {{take: {other_params}}}]").cells
    assert [cell["winner"] for cell in cells] == [has_winner, False]


def test_data_set_interval_shows_run_noise(workspace):
    workspace.write_plugin(PLUGINS)
    suite = "plugins: mine.py\ntrials: 5\ntarget: {k: 15}\nmodels: empty\n"
    results = workspace.run(suite + "algorithms: {take: {noise: 4}}")
    [cell], files = results.cells, lb.report(workspace.store, per_file=True).cells
    sizes = np.reshape([row["size"] for row in results.trials()], (3, 5))
    means = sizes.mean(axis=1)
    assert [(f["instance"], f["size"]) for f in files] == [
        *zip(["n10", "n20", "n40"], means, strict=True)
    ]
    assert cell["trials"] == 15
    low, high = stats.t.interval(0.95, 4, means.mean(), stats.sem(sizes.mean(axis=0)))
    assert cell["size_ci"] == pytest.approx((low, high))
    assert cell["delta_ci"] == pytest.approx(stats.binomtest(5, 15).proportion_ci())
    assert cell["share_of_best"] == pytest.approx((means / [9, 19, 39]).mean())


def test_proof_sets_optimum_unless_refuted(workspace):
    workspace.write_plugin(PLUGINS)
    suite = "plugins: mine.py\ntrials: 2\nmodels: {empty: {n: 10}}\nalgorithms: "
    _, other = workspace.run(suite + "[{take: {proven: true}}, {take: {short: 2}}]").cells
    assert (other["best_basis"], other["share_of_best"], other["unproven"]) == ("proven", 0.8, 2)
    refuted, _ = workspace.run(suite + "[{take: {proven: true, short: 2}}, take]").cells
    assert (refuted["best_basis"], refuted["refuted"]) == ("best_known", 2)
