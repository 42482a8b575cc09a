"""`Evaluator`: repeated runs of one suite with different algorithm settings, for a tuner."""

import json
import threading
from collections.abc import Mapping
from contextlib import ExitStack
from contextvars import copy_context
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import yaml

from lowdeg_bench.api.pipeline import RunOptions, build_plan, run_plan
from lowdeg_bench.errors import InputError, normalize_name
from lowdeg_bench.execution.backends.local import PersistentSupervisor
from lowdeg_bench.execution.coordinator import Resources
from lowdeg_bench.execution.fork_server import ForkServerFactory
from lowdeg_bench.interfaces.algorithm import Algorithm
from lowdeg_bench.loading.code_index import CodeIndex
from lowdeg_bench.loading.files import snapshots
from lowdeg_bench.loading.registry import Registry
from lowdeg_bench.planning.plan import Plan
from lowdeg_bench.planning.shard import Shard
from lowdeg_bench.reporting.results import Results
from lowdeg_bench.store.database import open_store
from lowdeg_bench.suite.document import LOADER, parse_document
from lowdeg_bench.suite.objects import replace_objects_with_tokens
from lowdeg_bench.suite.reader import COMPARISON_KEYS, Suite, read_suite, read_suite_text
from lowdeg_bench.system.paths import expand_user_path


class Evaluator:
    """A suite's graphs and live workers, on which a tuner evaluates one setting after another.

    Every call sees the same graphs and omegas as `run` would, under the suite's limits. The suite's
    own algorithms are not run, and may be omitted. Use it in a `with` block, or call `close`.

    Parameters
    ----------
    suite
        As for `run`.
    store
        The SQLite file to keep the trials in, with one run for each call. By default it is a
        temporary file, so `Results.trials` works only until the evaluator is closed.
    workers
        How many trials may run at once. By default it is the number of usable cores.
    seed
        A seed that overrides the suite's. Tune and test on different seeds.

    Examples
    --------
    >>> suite = {"trials": 3, "models": {"gnp": {"n": 10, "p": 0}}}
    >>> with Evaluator(suite, workers=1) as evaluator:
    ...     results = evaluator.evaluate({"annealing": {"steps": 100}})
    >>> results.cells[0]["objective"]
    10.0
    """

    def __init__(
        self,
        suite: str | Path | Mapping[str, Any],
        store: str | Path | None = None,
        *,
        workers: int | None = None,
        seed: int | None = None,
    ) -> None:
        if workers is not None and workers < 1:
            raise InputError(f"workers must be 1 or more, not {workers}")
        self._supervisors: dict[int, PersistentSupervisor] = {}
        self._resources = Resources(workers, None, ForkServerFactory(), self._supervisors)
        self._cache_keys: set[str] = set()
        self._source = suite  # a token refers to its object weakly
        self._text, self._path = read_suite_text(suite)
        self._directory, self._seed, self._is_temporary = Path.cwd(), seed, store is None
        self._lock, self._context = threading.Lock(), copy_context()
        with ExitStack() as cleanup:
            cleanup.callback(snapshots.clear)
            self._snapshots: object = None
            # greedy may not solve a stated problem, so the first `evaluate` validates that suite.
            keys = parse_document(self._text, str(self._path)).value
            self._has_problem = isinstance(keys, dict) and "problem" in map(normalize_name, keys)
            if not self._has_problem:
                self._context.run(self._load_plugins, "greedy")
            if store is None:
                directory = cleanup.enter_context(TemporaryDirectory(prefix="lowdeg-"))
                store = Path(directory, "evaluations.sqlite")
            self._store = expand_user_path(store).absolute()
            self._cleanup: ExitStack | None = cleanup.pop_all()

    def evaluate(self, algorithm: Algorithm | type[Algorithm] | Mapping[str, Any] | str) -> Results:
        """Run `algorithm`, and return results with one cell for each of the suite's models.

        `algorithm` is an instance, a class, or a suite entry as a mapping or as YAML text. The
        trials of a cacheable setting are reused if it has been evaluated before. Calls from
        several threads run one at a time.
        """
        with self._lock:
            if self._cleanup is None:
                raise InputError("this Evaluator is closed")
            return self._context.run(self._run_algorithm, algorithm)

    def close(self) -> None:
        """Stop the workers, and remove a temporary store."""
        with self._lock:
            if self._cleanup:
                self._stop_workers()
                self._cleanup.close()
                self._cleanup = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _stop_workers(self) -> None:
        """Stop the workers. If code was edited while they ran, their trials are never reused."""
        while self._supervisors:
            self._supervisors.popitem()[1].shut_down()
        if self._cache_keys and not self._code_index.is_current():
            with open_store(self._store, write=True) as store:
                for cache_key in self._cache_keys:
                    store.invalidate_series(cache_key)
        self._cache_keys.clear()

    def _load_plugins(self, entry: str) -> None:
        """Load the plugin files, and validate the suite with `entry` as its algorithms."""
        self._registry: Registry | None = None
        self._registry = build_plan(self._read_suite(entry)).suite.registry
        self._snapshots, self._code_index = snapshots.by_plugin, CodeIndex()

    def _read_suite(self, entry: str) -> Suite:
        algorithms = parse_document(entry, "algorithm")
        path = self._directory / self._path
        suite = read_suite(
            self._text, path, self._seed, algorithms=algorithms, registry=self._registry
        )
        return replace(suite, text=_replace_algorithms(self._text, entry))

    def _run_algorithm(self, algorithm: object) -> Results:
        is_text = isinstance(algorithm, str)
        entry = str(algorithm) if is_text else json.dumps(replace_objects_with_tokens(algorithm))
        if snapshots.by_plugin is not self._snapshots:  # not loaded, or unloaded by another call
            self._stop_workers()
            self._load_plugins(entry if self._has_problem else "greedy")
        # The workers keep the code that they have loaded, and `_stop_workers` detects edits to it.
        plan = Plan(self._read_suite(entry), code_index=self._code_index, checks_code_changes=False)
        self._cache_keys.update(plan.series)
        options = RunOptions(
            resources=self._resources,
            shard=Shard(),
            retry_failed=False,
            rerun=list(plan.uncacheable.values()),
            resume=True,
            quiet=True,
            is_temporary=self._is_temporary,
        )
        return run_plan(plan, self._store, options)


def _replace_algorithms(text: str, entry: str) -> str:
    """Return the suite `text` with `entry` as its algorithms, so that a replay can read it."""
    root, entry_node = yaml.compose(text, LOADER), yaml.compose(entry, LOADER)
    assert root and entry_node
    pairs = [pair for pair in root.value if normalize_name(pair[0].value) not in COMPARISON_KEYS]
    root.value = [*pairs, (yaml.compose("algorithms", LOADER), entry_node)]
    return str(yaml.serialize(root))
