"""The `solve` command, which runs one algorithm on one graph file and prints the verified set."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

import typer

import lowdeg_bench as lb
from lowdeg_bench.cli import graph_options
from lowdeg_bench.cli.listing import PluginFiles
from lowdeg_bench.cli.output import Force, is_file_output, open_output, print_message
from lowdeg_bench.system.outputs import OutputGuard
from lowdeg_bench.system.paths import expand_user_path

if TYPE_CHECKING:
    from lowdeg_bench import Algorithm, Graph, GraphModel, Problem
    from lowdeg_bench.cli.time_limit import Answer
    from lowdeg_bench.interfaces.tracing import Listener

_DEFAULT_ALGORITHM = "portfolio"
# After `--seconds` expires, the algorithm has this grace period to return its set.
_GRACE_SECONDS = 0.25
_GRACE_SECONDS_PER_VERTEX = 1e-7


def solve(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="The graph, gzipped or not.")],
    algorithm: Annotated[
        str, typer.Option("--algorithm", "-a", help="A name, or YAML such as 'local: {rounds: 2}'.")
    ] = _DEFAULT_ALGORITHM,
    problem_text: graph_options.ProblemText = None,
    weighted: graph_options.Weighted = None,
    plugin: PluginFiles = None,
    seconds: Annotated[
        str | None, typer.Option(help="A hard limit on the search, such as 5 or 2m.")
    ] = None,
    seed: Annotated[int, typer.Option(help="The seed of the algorithm's randomness.")] = 1,
    format: graph_options.Format = None,
    complement: graph_options.Complement = False,
    header: graph_options.Header = None,
    columns: graph_options.Columns = None,
    radius: graph_options.Radius = None,
    weights: graph_options.WeightFile = None,
    graph_number: graph_options.GraphNumber = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", dir_okay=False, help="Write the set here.")
    ] = None,
    force: Force = False,
) -> None:
    """Solve a problem on a graph file, and print the solution's vertices, one a line."""
    import numpy as np

    from lowdeg_bench.export.problems import (
        describe_solution,
        list_file_notes,
        parse_problem,
        require_weighted_option,
    )
    from lowdeg_bench.kernels.cache import call_on_first_miss
    from lowdeg_bench.kernels.warm_up import compile_in_background, print_compile_notice
    from lowdeg_bench.loading.files import build_registry
    from lowdeg_bench.loading.identity import list_parts

    timeout = None if seconds is None else _parse_timeout(seconds)
    context.with_resource(call_on_first_miss(print_compile_notice))
    # Any other algorithm may have side effects, so it is called only on the user's graph.
    warm_ups = [_warm_up_default_algorithm] if algorithm == _DEFAULT_ALGORITHM else []
    with _redirect_stdout_to_stderr(), compile_in_background(warm_ups):
        build_registry(plugin or [])  # for the formats in them
        problem = parse_problem(problem_text, weighted, plugin or [])
        model = lb.model(
            "file",
            path=file,
            format=format,
            complement=complement,
            header=header,
            columns=graph_options.parse_columns(columns),
            radius=radius,
            weights=weights,
            graph=graph_number,
        )
        graph = model.sample(np.random.default_rng(0))
    print_message(f"{file.name}: {graph.n:,} vertices, {graph.num_edges:,} edges")
    require_weighted_option(problem, graph, file)
    for note in list_file_notes(problem, graph, file):
        print_message(f"note: {note}")
    with _redirect_stdout_to_stderr():
        solver = _parse_algorithm(algorithm, timeout, graph, plugin or [])
    parts = model, *list_parts(problem), *list_parts(solver)
    inputs = [file for part in parts for file in part.list_input_files()]
    guard = OutputGuard([*inputs, *(plugin or [])], force=force)
    if output and is_file_output(output):  # Fail before the search, whose result would be lost.
        if not expand_user_path(output).parent.exists():
            raise lb.InputError(f"--output {output}: its parent directory does not exist")
        guard.check(output)
    with _redirect_stdout_to_stderr():
        _check_algorithm(solver, problem, graph)
        algorithm_name, answer = _run_algorithm(solver, problem, model, graph, seed, timeout)
    names = range(graph.n) if graph.names is None else graph.names
    with open_output(output, guard) as stream:
        stream.writelines(f"{names[v]}\n" for v in answer.vertices.tolist())
    comparative = "larger" if problem.is_default else "better"
    optimality = "proven optimal" if answer.proven else f"a {comparative} one may exist"
    if answer.is_partial:
        print_message(
            f"{solver.name} was stopped at the time limit; this is the last set that it reported"
        )
    solution = describe_solution(problem, len(answer.vertices), answer.objective, complement)
    print_message(f"{algorithm_name}: {solution} in {answer.seconds:.3g} s, verified; {optimality}")


def _warm_up_default_algorithm() -> None:
    from lowdeg_bench.execution.worker.warm_up import create_tiny_graph

    graph = create_tiny_graph()
    for name in ("greedy", _DEFAULT_ALGORITHM):  # every graph needs the kernels of the first
        lb.execute(lb.algorithm(name), graph, lb.Randomness.from_seed(graph.n, 0))


def _check_algorithm(solver: "Algorithm", problem: "Problem", graph: "Graph") -> None:
    """Refuse a `solver` that cannot solve `problem`, and warn if it ignores the weights."""
    from lowdeg_bench.interfaces.algorithm import needs_reduction

    needs_reduction(solver, problem)
    if problem.weighted and graph.weights is not None and not solver.uses_weights:
        print_message(f"warning: {solver.name} ignores vertex weights")


def _parse_timeout(seconds: str) -> float:
    from pydantic import ConfigDict, TypeAdapter, ValidationError

    try:
        adapter = TypeAdapter(lb.Seconds, config=ConfigDict(allow_inf_nan=False))
        return adapter.validate_python(seconds)
    except ValidationError:
        raise lb.InputError(f"--seconds cannot be {seconds}: give a time such as 5 or 2m") from None


def _parse_algorithm(
    text: str, timeout: float | None, graph: "Graph", plugins: list[Path]
) -> "Algorithm":
    """Parse the algorithm entry `text`.

    `timeout` also becomes the algorithm's `seconds` parameter, if it has one and `steps` is unset.
    """
    from lowdeg_bench.suite.entries import parse_component

    variables = {"n": graph.n, "p": graph.p, "d": graph.p * graph.n}
    solver = cast("Algorithm", parse_component("algorithm", text, variables, plugins))
    if timeout is None or "seconds" not in solver.params or solver.params.get("steps") is not None:
        return solver
    return solver.replace(seconds=timeout)


def _run_algorithm(
    solver: "Algorithm",
    problem: "Problem",
    model: "GraphModel",
    graph: "Graph",
    seed: int,
    timeout: float | None,
) -> tuple[str, "Answer"]:
    """Return the answer, and the name of the algorithm that found it: `solver`, or a fallback."""
    import numpy as np

    from lowdeg_bench.cli.fallback import apply_fallback
    from lowdeg_bench.cli.time_limit import Answer, Failure, run_with_timeout

    def call(
        algorithm: "Algorithm",
        start_timer: Callable[[], None] = lambda: None,
        listener: "Listener | None" = None,
    ) -> Answer | Failure:
        omega = lb.Randomness.from_seed(graph.n, seed)
        try:
            algorithm.setup(model)
            start_timer()
            output = lb.execute(algorithm, graph, omega, problem=problem, listener=listener)
        except (Exception, SystemExit) as error:
            return Failure(f"{type(error).__name__}: {error}", isinstance(error, TimeoutError))
        is_proven = bool(output.info.get("proven"))
        return Answer(np.flatnonzero(output.mask), output.objective, output.seconds, is_proven)

    if timeout is None:
        result = call(solver)
    else:
        grace_seconds = _GRACE_SECONDS + _GRACE_SECONDS_PER_VERTEX * graph.n
        result = run_with_timeout(partial(call, solver), timeout + grace_seconds)
    algorithm_name, result = apply_fallback(solver, result, problem, graph, call)
    if isinstance(result, Failure):
        print_message(f"{solver.name} gave no set: {result.cause}")
        raise typer.Exit(1)
    return algorithm_name, result


@contextmanager
def _redirect_stdout_to_stderr() -> Iterator[None]:
    """Redirect what a plugin or its C library prints, to keep it out of the vertex list."""
    import ctypes

    saved_stdout = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        ctypes.CDLL(None).fflush(None)
        os.dup2(saved_stdout, 1)
        os.close(saved_stdout)
