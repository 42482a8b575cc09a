"""The wall time of `plot` and of the HTML report, through the command line."""

import tempfile
from pathlib import Path

import yaml

import lowdeg_bench as lb
from lowdeg_bench.loading.bundled import list_bundled_suites
from measurement import COMMAND, TargetResult, format_duration, run_measured

_FIGURE_COUNT = 16
_RUN_COUNT = 5


def _create_store(path, seed):
    """Run `achievability` on small graphs, with a sixth value of d, which gives 16 figures."""
    suite = yaml.safe_load(list_bundled_suites()["achievability"].read_text(encoding="utf-8"))
    models = {"gnp": {"n": 5000, "d": [5, 10, 20, 30, 50, 100]}}
    return lb.run(suite | {"seed": seed, "trials": 3, "models": models}, path, quiet=True).store


def _check_command_time(work, arguments, limit):
    """Return a row with the range of times after one warm-up. The longest must meet `limit`."""
    seconds = [run_measured([COMMAND, *arguments])[0] for _ in range(_RUN_COUNT + 1)][1:]
    time_range = f"{format_duration(min(seconds))} to {format_duration(max(seconds))}"
    return TargetResult(
        f"{work} ({_RUN_COUNT} runs)", time_range, "", "", f"≤ {limit:g} s", max(seconds) <= limit
    )


def measure_figures(seed):
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        store = _create_store(directory / "store.sqlite", seed)
        plot = _check_command_time(
            f"`plot`, {_FIGURE_COUNT} PNG figures", ["plot", store, "--output", directory], 3
        )
        if (figure_count := len(list(directory.glob("*.png")))) != _FIGURE_COUNT:
            raise RuntimeError(f"plot wrote {figure_count} figures, not {_FIGURE_COUNT}")
        yield plot
        yield _check_command_time(
            f"`report` as HTML, with {_FIGURE_COUNT} figures",
            ["report", store, "--output", directory / "report.html"],
            2.5,
        )
