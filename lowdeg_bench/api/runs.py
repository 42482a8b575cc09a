"""`run` and `check`: the functions that take a suite."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lowdeg_bench.errors import InputError
from lowdeg_bench.system.paths import expand_user_path

if TYPE_CHECKING:
    from lowdeg_bench.reporting.forecast import Forecast
    from lowdeg_bench.reporting.results import Results


def run(
    suite: str | Path | Mapping[str, Any],
    store: str | Path | None = None,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    shard: str | None = None,
    seed: int | None = None,
    retry_failed: bool = False,
    rerun: str | Sequence[str] = (),
    resume: bool = False,
    recheck: bool = True,
    quiet: bool = False,
) -> "Results":
    """Run the trials that are missing from a store, and summarize the whole suite.

    A stored trial is reused if its plugins are cacheable and their cache keys are unchanged. So
    after an edit, running again repeats only the trials that the edit affects.

    Parameters
    ----------
    suite
        The path of a YAML file, the name of a bundled suite, or a mapping with the same keys. A
        mapping's entries may also be classes, instances and networkx graphs.
    store
        The SQLite file to keep results in. By default it is results/NAME.sqlite.
    workers
        How many trials may run at once. By default it is the number of usable cores.
    scheduler
        The address of a dask.distributed scheduler, to run on its cluster.
    shard
        Text such as "2/8", to run only that part of the suite.
    seed
        A seed that overrides the suite's.
    retry_failed
        Whether to run failed trials again.
    rerun
        The names of algorithms whose trials are to be run again, or "all". The earlier rows stay
        in the store.
    resume
        Whether to treat every plugin as cacheable, as when continuing an interrupted run.
    recheck
        `recheck=False` is another spelling of `resume=True`.
    quiet
        Whether to show no progress.

    Raises
    ------
    InputError
        Before any trial runs: for a bad suite, or if the store has 60 s or more of trials that
        are not cacheable, and neither `resume` nor `rerun` says what to do with them.

    Examples
    --------
    >>> import tempfile
    >>> suite = {"trials": 3, "models": [{"gnp": {"n": 10, "p": 0}}], "algorithms": ["greedy"]}
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     results = run(suite, f"{directory}/demo.sqlite", quiet=True)
    >>> results.cells[0]["size"]
    10.0
    """
    from lowdeg_bench.execution.fork_server import open_fork_server_factory

    if workers is not None and workers < 1:
        raise InputError(f"workers must be 1 or more, not {workers}")
    if scheduler is not None and not scheduler.strip():
        raise InputError("the scheduler's address is empty; write one like tcp://HOST:8786")
    with open_fork_server_factory(start_spare=not scheduler) as factory:
        from lowdeg_bench.api.pipeline import RunOptions, build_plan, run_plan
        from lowdeg_bench.execution.coordinator import Resources
        from lowdeg_bench.kernels.cache import call_on_first_miss
        from lowdeg_bench.kernels.warm_up import print_compile_notice
        from lowdeg_bench.loading.files import reset_plugin_files_on_exit
        from lowdeg_bench.planning.shard import Shard
        from lowdeg_bench.planning.store_choice import choose_default_store
        from lowdeg_bench.suite.reader import load_suite

        options = RunOptions(
            resources=Resources(workers, scheduler, factory),
            shard=Shard() if shard is None else Shard.parse(shard),
            retry_failed=retry_failed,
            rerun=[rerun] if isinstance(rerun, str) else rerun,
            resume=resume or not recheck,
            quiet=quiet,
        )
        notice = nullcontext() if quiet else call_on_first_miss(print_compile_notice)
        with reset_plugin_files_on_exit(), notice:
            plan = build_plan(load_suite(suite, seed))
            path = expand_user_path(store or choose_default_store(plan.suite, options.shard.suffix))
            return run_plan(plan, path, options)


def check(suite: str | Path | Mapping[str, Any]) -> "Forecast":
    """Validate a suite as `run` would, and estimate its cost, without running a trial.

    Parameters
    ----------
    suite
        As for `run`.

    Examples
    --------
    The forecast prints as a table.

    >>> "greedy" in str(check({"models": [{"gnp": {"n": 10, "p": 0}}], "algorithms": ["greedy"]}))
    True
    """
    from lowdeg_bench.api.pipeline import build_plan
    from lowdeg_bench.loading.files import reset_plugin_files_on_exit
    from lowdeg_bench.planning.feasibility import require_feasible
    from lowdeg_bench.planning.plan import WORKER_MEMORY
    from lowdeg_bench.reporting.forecast import Forecast
    from lowdeg_bench.suite.reader import load_suite

    with reset_plugin_files_on_exit():
        plan = build_plan(load_suite(suite))
        require_feasible(plan.sources.values(), is_local=True)
    memory = {key: source.memory + WORKER_MEMORY for key, source in plan.sources.items()}
    return Forecast(plan.manifest, memory, plan.suite.registry.load_errors)
