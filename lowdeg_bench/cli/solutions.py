"""The command `verify`, and the directories that `export` writes."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import lowdeg_bench as lb
from lowdeg_bench.cli import graph_options
from lowdeg_bench.cli.listing import PluginFiles
from lowdeg_bench.cli.output import print_message
from lowdeg_bench.system.text import escape_controls

_MAX_LISTED_ERRORS = 20


def export_directories(
    store: Path,
    graphs: Path | None,
    solutions: Path | None,
    run: int | None,
    suite_directory: Path | None,
    force: bool,
) -> None:
    """Write the directories `graphs` and `solutions`, where given, and print what they have."""
    omissions = []
    if graphs:
        exported = lb.export_graphs(
            store, graphs, run=run, suite_folder=suite_directory, force=force
        )
        print_message(f"labelled graphs written to {graphs}: {len(exported.files):,}")
        if count := exported.unlabelled:
            print_message(f"warning: left out, since no algorithm has a set on them: {count:,}")
        if count := len(exported.others):
            print_message(
                f"warning: other .npz files that were in the directory already: {count:,}"
            )
        omissions += exported.omissions
    if solutions:
        index = lb.export_solutions(
            store, solutions, run=run, suite_folder=suite_directory, force=force
        )
        count = sum(record["solution"] is not None for record in index.records)
        print_message(
            f"solutions written to {solutions}: {count:,} of {len(index.records):,} trials"
        )
        omissions += index.omissions
    for omission in dict.fromkeys(omissions):
        print_message(f"warning: left out: {omission}")


def verify(
    path: Annotated[
        Path, Argument(help="A directory that `export --solutions` wrote, or a graph file.")
    ],
    solution: Annotated[Path | None, Argument(help="A solution of that graph.")] = None,
    answer: Annotated[
        str | None, Option(help="The solution's format: names, ids0, ids1, mask or cover.")
    ] = None,
    value: Annotated[
        str | None, Option(metavar="NUMBER", help="The objective that is claimed for it.")
    ] = None,
    problem: graph_options.ProblemText = None,
    weighted: graph_options.Weighted = None,
    plugin: PluginFiles = None,
    format: graph_options.Format = None,
    complement: graph_options.Complement = False,
    header: graph_options.Header = None,
    columns: graph_options.Columns = None,
    radius: graph_options.Radius = None,
    weights: graph_options.WeightFile = None,
    graph_number: graph_options.GraphNumber = None,
) -> None:
    """Check solutions and their claimed values. The status is 1 if one is wrong."""
    result = lb.verify(
        path,
        solution,
        problem=problem,
        weighted=weighted,
        plugins=plugin or (),
        answer=answer,
        value=None if value is None else _parse_value(value),
        format=format,
        complement=complement or None,
        header=header,
        columns=graph_options.parse_columns(columns),
        radius=radius,
        weights=weights,
        graph=graph_number,
    )
    for note in result.notes:
        print_message(f"note: {note}")
    for error in result.errors[:_MAX_LISTED_ERRORS]:
        print(escape_controls(error))
    if result.errors:
        print(f"not valid; failed checks: {len(result.errors):,}")
        raise Exit(1)
    print(escape_controls(f"valid: {result.description}"))


def _parse_value(text: str) -> float:
    """Return the number in `text`. An integer is not converted to float, which would round it."""
    for number_type in (int, float):
        with suppress(ValueError):
            return number_type(text)
    raise lb.InputError(f'--value must be a number, not "{text}"')
