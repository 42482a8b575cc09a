"""The cost of exporting a data set must be linear in its number of graphs."""

import sqlite3
from unittest.mock import patch

import lowdeg_bench as lb


def test_export_solutions_does_not_open_store_for_each_graph(tmp_path):
    graph_count = 12
    (path := tmp_path / "graphs.g6").write_text("Bw\n" * graph_count)
    suite = {"trials": 1, "models": {"file": {"path": str(path)}}, "algorithms": "greedy"}
    store = lb.run(suite, tmp_path / "store.sqlite", workers=1, quiet=True).store

    with patch.object(sqlite3, "connect", wraps=sqlite3.connect) as connect:
        exported = lb.export_solutions(store, tmp_path / "solutions")

    assert [record["objective"] for record in exported.records] == [1] * graph_count
    assert 0 < connect.call_count < graph_count
