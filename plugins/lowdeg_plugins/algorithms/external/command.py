"""An adapter that runs any program as an algorithm."""

import errno
import os
import re
import shutil
import signal
from contextlib import ExitStack
from difflib import get_close_matches
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal

from pydantic import Field

from lowdeg_bench import (
    Algorithm,
    Argument,
    Graph,
    InputFile,
    InvalidSet,
    ProgramExit,
    Randomness,
    Seconds,
    Solution,
    run_program,
    untimed,
    write_graph,
)
from lowdeg_bench.kernels import Array
from lowdeg_plugins.algorithms.external.answers import AnswerFormat, NoAnswerError, parse_answer
from lowdeg_plugins.algorithms.external.streaming import AnswerStream

_PLACEHOLDERS = ("{graph}", "{output}", "{seed}", "{seconds}")
_GRAPH_FILES = {"dimacs": "graph.dimacs", "metis": "graph.graph", "pace": "graph.gr"}
_TAIL_BYTES = 500
_PLACEHOLDER = re.compile(r"\{\w+\}")


class AnswerTimeoutError(RuntimeError, TimeoutError):
    """A program was stopped at `seconds` before it wrote an answer."""


class Command(Algorithm):
    """Run a program on a DIMACS, METIS or PACE file, and verify the set that it writes.

    This compares a solver in any language with the built-ins, on the same graphs. No shell is
    involved. The time is the program's, from start to exit.

    Parameters
    ----------
    argv
        The program and its arguments. Without {graph} the file is its standard input, and without
        {output} the answer is its standard output.
    format
        How the graph is written.
    answer
        How the program writes its set.
    stream
        Whether each line is a whole answer, which is then recorded in the trial's trace.
    seconds
        When the program is sent SIGTERM.
    success_statuses
        The nonzero exit statuses that mean success, such as a SAT solver's 10 and 20. Any other
        fails the trial, unless the program was stopped at `seconds`.
    params
        Named values, each of which fills {name} in `argv`. In a suite, a list of values sweeps.

    Examples
    --------
    >>> path = Graph.from_edges(3, [(0, 1), (1, 2)])
    >>> list(Command(argv=["echo", "1 3"]).run(path, Randomness.from_seed(3, 0)))
    [0, 2]
    """

    name = "command"
    uses_weights = True
    cacheable = False  # a program may read files that its command line does not name
    warms_up = False  # each call starts a new process
    argv: list[Argument] = Field(
        min_length=1, description="program and arguments, with {graph} {output} {seed} {seconds}"
    )
    format: Literal["dimacs", "metis", "pace"] = Field(
        default="dimacs", description="the graph's format"
    )
    answer: AnswerFormat = Field(
        default="ids1", description="vertices from 0 or 1, a 0/1 mask, or a vertex cover from 1"
    )
    stream: bool = Field(default=False, description="each line is a better set, for the trace")
    seconds: Seconds | None = Field(default=None, le=1e9, description="when to send SIGTERM")
    success_statuses: list[Annotated[int, Field(ge=0, le=255)]] = Field(
        default=[], description="exit statuses that mean success, in addition to 0"
    )
    params: dict[str, bool | int | float | str] = Field(
        default={}, description="values that fill {name} in argv; a list sweeps"
    )

    def validate(self) -> None:
        program = str(self.argv[0])
        if not shutil.which(program):
            if isinstance(self.argv[0], InputFile):
                raise ValueError(f"{program} is not executable; use chmod +x, or an interpreter")
            hint = "; make each argument an item of its own" if " " in program else ""
            raise ValueError(f'there is no program "{program}" on PATH or beside the suite{hint}')
        declared = [f"{{{name}}}" for name in self.params]
        for placeholder in self._find_placeholders().difference(_PLACEHOLDERS, declared):
            if matches := get_close_matches(
                placeholder.lower(), [*_PLACEHOLDERS, *declared], 1, 0.8
            ):
                raise ValueError(f"argv has {placeholder}; did you mean {matches[0]}?")
        for placeholder in declared:
            if placeholder in _PLACEHOLDERS:
                raise ValueError(f"{placeholder} is filled by the harness; rename it in params")
            if placeholder not in self._find_placeholders():
                raise ValueError(f"params defines {placeholder}, but argv does not use it")
        if "{seconds}" in self._find_placeholders() and self.seconds is None:
            raise ValueError("argv uses {seconds}, so give the parameter seconds")

    def list_input_files(self) -> list[Path]:
        program = shutil.which(str(self.argv[0]))
        on_path = [Path(program)] if program and isinstance(self.argv[0], str) else []
        return on_path + super().list_input_files()

    def run(self, graph: Graph, omega: Randomness) -> Solution:
        placeholders = self._find_placeholders()
        with ExitStack() as cleanup:
            with untimed():
                directory = Path(cleanup.enter_context(TemporaryDirectory(prefix="lowdeg-")))
                graph_path = directory / _GRAPH_FILES[self.format]
                output_path = directory / "answer"
                stdout, stderr = directory / "output", directory / "error"
                write_graph(graph, graph_path, self.format)
                argv = self._build_argv(graph_path, output_path, omega.seed)
            stdin = Path(os.devnull) if "{graph}" in placeholders else graph_path
            answer_path = output_path if "{output}" in placeholders else stdout
            stream = None
            if self.stream:
                stream = AnswerStream(answer_path, self.answer, graph.n, graph.weights)
            program_exit = None
            try:
                poll = stream.poll if stream else None
                program_exit = run_program(argv, (stdin, stdout, stderr), self.seconds, poll)
                with untimed():
                    _check_disk_space(directory)
                    self._check_exit(program_exit)
                    mask = _read_final_set(program_exit, stream, answer_path, self.answer, graph.n)
            except InvalidSet:
                raise
            except ValueError as error:
                message = f"{Path(argv[0]).name} {self._describe_exit(program_exit)}, and {error}"
                was_stopped = program_exit is not None and program_exit.stopped
                is_timeout = was_stopped and isinstance(error, NoAnswerError)
                error_type = AnswerTimeoutError if is_timeout else RuntimeError
                raise error_type(message + _format_tail(stdout) + _format_tail(stderr)) from None
            with untimed():
                cleanup.close()
        return Solution(mask, {"exit_status": program_exit.status, "stopped": program_exit.stopped})

    def _find_placeholders(self) -> set[str]:
        return {
            placeholder
            for argument in self.argv
            if isinstance(argument, str)
            for placeholder in _PLACEHOLDER.findall(argument)
        }

    def _build_argv(self, graph_path: Path, output_path: Path, seed: int) -> list[str]:
        seconds = f"{self.seconds or 0:.15g}"
        values = dict(zip(_PLACEHOLDERS, (graph_path, output_path, seed, seconds), strict=True))
        for name, value in self.params.items():
            values[f"{{{name}}}"] = str(value).lower() if isinstance(value, bool) else value
        return [
            _PLACEHOLDER.sub(lambda match: str(values.get(match[0], match[0])), argument)
            if isinstance(argument, str)
            else str(argument)
            for argument in self.argv
        ]

    def _check_exit(self, program_exit: ProgramExit) -> None:
        """Raise ValueError unless the program succeeded or was stopped at `seconds`."""
        if program_exit.status in (0, *self.success_statuses):
            return
        cause = "its output may be truncated"
        if program_exit.crashed:
            raise ValueError(cause)
        if not program_exit.stopped:
            advice = f"if that status means success, set success_statuses: [{program_exit.status}]"
            raise ValueError(f"{cause}; {advice}")

    def _describe_exit(self, program_exit: ProgramExit | None) -> str:
        if program_exit is None:
            return "was running"
        if program_exit.crashed and (number := program_exit.signal):
            return f"was ended by signal {number} ({signal.strsignal(number)})"
        if program_exit.stopped:
            return f"was stopped at {self.seconds:g} s"
        return f"exited with status {program_exit.status}"


def _read_final_set(
    program_exit: ProgramExit,
    stream: AnswerStream | None,
    answer_path: Path,
    answer_format: AnswerFormat,
    n: int,
) -> Array:
    if stream:
        stream.poll(is_complete=program_exit.signal is None)
        if stream.best is not None:
            return stream.best
    elif answer_path.is_file():
        return parse_answer(answer_path.read_text("utf-8", "replace"), answer_format, n)
    raise NoAnswerError


def _check_disk_space(directory: Path) -> None:
    """Raise OSError if `directory` is full, so that the solver is not failed for it."""
    if not shutil.disk_usage(directory).free:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(directory))


def _format_tail(path: Path) -> str:
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - _TAIL_BYTES, 0))
        tail = file.read().decode(errors="replace").strip()
    return f"; its standard {path.name} ends: {tail}" if tail else ""
