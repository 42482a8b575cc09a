"""A graph neural network as a lowdeg-bench algorithm."""

from lowdeg_bench import hookimpl

from .algorithm import Gnn


@hookimpl
def lowdeg_algorithms():
    return [Gnn]
