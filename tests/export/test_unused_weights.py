"""Weights that do not count are not an input of a trial, as in version 0.2, which dropped them."""

import sqlite3
from contextlib import closing

import pytest

import lowdeg_bench as lb

EDGES = "e 1 2\ne 2 3\ne 3 4\ne 4 5\n"
SUITE = """
trials: 1
problem: {independent_set: {weighted: false}}
models: [file: {path: unequal.dimacs}]
algorithms: [greedy]
"""
VERSION_0_2_CHECKSUM = 5478814543985720043  # what that version stored for this trial


@pytest.fixture
def store(workspace):
    weights = "".join(f"n {v} {weight}\n" for v, weight in enumerate([5, 1, 7, 2, 3], 1))
    workspace.write("unequal.dimacs", f"p edge 5 4\n{weights}{EDGES}")
    return workspace.run(SUITE).store


def test_run_stores_checksum_of_version_0_2(store):
    with closing(sqlite3.connect(store)) as db:
        assert db.execute("SELECT input_sum FROM trials").fetchall() == [(VERSION_0_2_CHECKSUM,)]


def test_export_accepts_checksum_of_version_0_2(store, tmp_path):
    with closing(sqlite3.connect(store)) as db, db:
        db.execute("UPDATE trials SET input_sum = ?", [VERSION_0_2_CHECKSUM])
    assert lb.replay(store).differences == []
    assert len(lb.export_graphs(store, tmp_path / "graphs").files) == 1
    lb.export_solutions(store, tmp_path / "solutions")
    assert lb.verify(tmp_path / "solutions").errors == []


def test_replay_detects_changed_weight_that_counts(workspace):
    workspace.write("unequal.dimacs", f"p edge 5 4\nn 1 5\n{EDGES}")
    store = workspace.run(SUITE.replace("false", "true")).store
    workspace.write("unequal.dimacs", f"p edge 5 4\nn 1 60\n{EDGES}")
    assert any("checksum of the graph" in text for text in lb.replay(store).differences)
