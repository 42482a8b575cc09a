"""The plan of a suite: its graph sources, their tasks, and the cache key of each series."""

from contextlib import suppress
from dataclasses import asdict
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from lowdeg_bench.errors import InputError
from lowdeg_bench.interfaces.algorithm import Algorithm
from lowdeg_bench.interfaces.component import Component
from lowdeg_bench.interfaces.metric import CellMetric, Metric
from lowdeg_bench.interfaces.model import GraphModel
from lowdeg_bench.interfaces.problem import Problem
from lowdeg_bench.loading.code_index import CodeIndex
from lowdeg_bench.loading.files import snapshots
from lowdeg_bench.loading.identity import compute_identity, get_seed_setting
from lowdeg_bench.loading.origin import is_built_in_class
from lowdeg_bench.loading.registry import wrap_plugin_errors
from lowdeg_bench.planning.polynomials import get_polynomial_fields
from lowdeg_bench.planning.published import read_published_means
from lowdeg_bench.planning.serialization import HARNESS_VERSION, SerializedComponent
from lowdeg_bench.planning.titles import get_entry_fields
from lowdeg_bench.planning.work import GraphSource, Limits, Task
from lowdeg_bench.store.manifest import (
    Cell,
    Entry,
    MetricEntry,
    ProblemEntry,
    RunManifest,
    SeriesKeys,
    hash_json,
    hash_metric,
)
from lowdeg_bench.suite.entries import Setting
from lowdeg_bench.suite.model_groups import ModelGroup
from lowdeg_bench.suite.per_graph import PerGraph
from lowdeg_bench.suite.reader import Suite
from lowdeg_bench.system.hashing import hash_inputs
from lowdeg_bench.system.text import format_bytes

C = TypeVar("C", bound=Component)

_get_version = cache(version)

MAX_TRIALS = 20_000_000
MAX_SERIES = 200_000
WORKER_MEMORY = 200e6  # the interpreter and its libraries


class PlannedSeries(NamedTuple):
    """A series of results: a source's graphs, an algorithm's trials or a metric's measurements."""

    title: str
    identity: dict[str, Any]
    """The JSON value whose digest is the cache key."""
    ancestors: tuple[str, ...]
    """The cache keys of its graph source and, for a metric, of the measured trials."""
    setting: Setting[Component]
    component: Component

    @property
    def parent(self) -> str:
        """The cache key of the last ancestor, or "" for a graph source."""
        return self.ancestors[-1] if self.ancestors else ""


class Plan:
    """The work of a suite, indexed by cache key. `Versions` maps those to a store's keys.

    In `series`, each series follows its ancestors. `uncacheable` maps the cache key of each series
    that is not cacheable to the name that `--rerun` takes.

    `code_index` supplies the plugins' code, by default from disk. With `checks_code_changes` off,
    `find_modified_cache_keys` examines only the series that have input files, and the caller must
    detect edits to the code.
    """

    def __init__(
        self, suite: Suite, *, code_index: CodeIndex | None = None, checks_code_changes: bool = True
    ) -> None:
        self.suite = suite
        self.sources: dict[str, GraphSource] = {}
        self.series: dict[str, PlannedSeries] = {}
        self.metrics: dict[str, Metric] = {}
        self.uncacheable: dict[str, str] = {}
        self._serialized: dict[int, SerializedComponent[Any]] = {}
        self._code_index, self._checks_code_changes = code_index, checks_code_changes
        self._identities = _IdentityCache(suite.path.parent, code_index)
        self._series_count = self._trial_count = 0
        self._problem_identity = self._identities.get_problem_identity(suite.problem)
        cells = [cell for group in suite.model_groups for cell in self._build_cells(group)]
        options = suite.options
        if options.memory and options.memory < WORKER_MEMORY:
            raise InputError(
                f"{suite.locations['memory']}: memory is {format_bytes(options.memory)}, but a "
                f"worker's interpreter alone takes up to {format_bytes(WORKER_MEMORY)}; raise it"
            )
        self.limits = Limits(options.timeout, options.memory, options.threads)
        self.manifest = RunManifest(
            name=suite.name,
            description=options.description,
            text=suite.text,
            path=str(suite.path),
            seed=options.seed,
            target=suite.target,
            baseline=options.baseline,
            plugins=_get_plugin_versions(suite),
            files=[str(snapshots.sources[name].path) for name in snapshots.by_plugin],
            inputs=self._identities.list_input_paths(),
            cells=cells,
            problem=_build_problem_entry(suite),
            timeout=options.timeout,
            memory=options.memory,
            threads=options.threads,
            published=read_published_means(
                suite.published,
                dict.fromkeys(c.model.title for c in cells),
                allow_negative=not suite.problem.component.is_default,
            ),
        )

    def _wrap_component(self, component: C) -> SerializedComponent[C]:
        """Return one wrapper for each component, so that it is pickled once."""
        if id(component) not in self._serialized:
            self._serialized[id(component)] = SerializedComponent(component)
        return self._serialized[id(component)]

    def find_modified_cache_keys(self) -> list[str]:
        """Return the cache keys whose code or input files have changed since planning."""
        code_index = None if self._checks_code_changes else self._code_index
        identifier, modified = _IdentityCache(self.suite.path.parent, code_index), []
        problem_identity = None
        with suppress(InputError):
            problem_identity = identifier.get_problem_identity(self.suite.problem)
        if problem_identity != self._problem_identity:
            return list(self.series)
        for cache_key, series in self.series.items():
            reads_files = series.setting.inputs or series.component.list_input_files()
            if not (self._checks_code_changes or reads_files):
                continue
            with suppress(InputError):  # a deleted file counts as modified
                identity = identifier.get_identity(series.setting, series.component)
                if identity == series.identity[series.component.kind]:
                    continue
            modified.append(cache_key)
        return modified

    def _add_series(
        self, title: str, setting: Setting[Component], component: Component, **context: Any
    ) -> str:
        """Register the series of `component` from `setting`, and return its cache key.

        `context` is the rest of its identity, in which `source` or `trials` is its parent.
        """
        identity = context | {component.kind: self._identities.get_identity(setting, component)}
        cache_key = hash_json(identity)
        parent = context.get("source") or context.get("trials")
        ancestors = (*self.series[parent].ancestors, parent) if parent else ()
        self.series[cache_key] = PlannedSeries(title, identity, ancestors, setting, component)
        with wrap_plugin_errors(setting.location):
            if not setting.is_cacheable(component):
                self.uncacheable[cache_key] = setting.label or setting.component.name
        return cache_key

    def _build_cells(self, group: ModelGroup) -> list[Cell]:
        directory, model = self.suite.path.parent, group.model
        entry = Entry(**get_entry_fields(model, directory))
        with wrap_plugin_errors(f"{model.location}: {model.component.name}"):
            instances = model.component.get_instances(self.suite.problem.component)
            if instances is not None and (not instances or model.draws):
                raise InputError("instances() must not be empty, and excludes `uniform` parameters")
        self._count_series(len(instances or [None]) * len(group.algorithms), group.trials)
        models = instances.items() if instances else [(None, model.component)]
        sources = {
            name: self._add_source(group, entry, name, instance) for name, instance in models
        }
        metrics = [self._build_metric_entry(setting, directory) for setting in group.metrics]
        problem = self.suite.problem.component
        return [
            Cell(
                group=hash_json(
                    [entry.title, [self.sources[key].stream for key in sources.values()]]
                ),
                model=entry,
                variables=group.variables,
                algorithm=Entry(**get_entry_fields(setting, directory)),
                real_valued=setting.component.real_valued and problem.is_default,
                **get_polynomial_fields(setting, model, is_data_set=instances is not None)
                if problem.is_default
                else {"degree": None},
                baseline=setting.component.baseline is True,
                metrics=metrics,
                series=self._add_tasks(setting, group, sources, metrics),
                trials=group.trials,
                ignores_weights=bool(problem.weighted) and not setting.component.uses_weights,
            )
            for setting in group.algorithms
        ]

    def _count_series(self, series_count: int, trials_per_series: int) -> None:
        self._series_count += series_count
        trial_count = self._trial_count = self._trial_count + series_count * trials_per_series
        if trial_count > MAX_TRIALS or self._series_count > MAX_SERIES:
            raise InputError(
                f"{self.suite.locations['trials']}: the suite has {trial_count:,} trials or more; "
                f"the limit is {MAX_TRIALS:,}, over {MAX_SERIES:,} cells and files at most"
            )

    def _add_source(
        self, group: ModelGroup, entry: Entry, instance: str | None, model: GraphModel
    ) -> str:
        setting, options = group.model, self.suite.options
        with wrap_plugin_errors(setting.location):
            stream = hash_json([options.seed, get_seed_setting(model), setting.draws, instance])
        title = entry.title if instance is None else f"{model.name} {instance}"
        context: dict[str, Any] = {
            "harness": HARNESS_VERSION,
            "seed": options.seed,
            "threads": options.threads,
        }
        series_title = f"all on {entry.label or title}"
        context |= self._problem_identity
        key = self._add_series(series_title, setting, model, **context, stream=stream)
        problem = self.suite.problem
        if not problem.is_cacheable():
            self.uncacheable[key] = problem.component.name
        is_fixed = instance is not None
        if key not in self.sources:
            self.sources[key] = GraphSource(
                model=self._wrap_component(model),
                location=setting.location,
                title=title,
                stream=stream,
                draws=setting.draws,
                is_fixed=is_fixed,
                problem=self._wrap_component(problem.component) if self._problem_identity else None,
            )
        source = self.sources[key]
        source.trials = max(source.trials, group.trials)
        with wrap_plugin_errors(f"{setting.location}: {title}"):
            for corner in [model] if is_fixed else setting.list_corner_components():
                plugin_memory = max(
                    algorithm.component.memory(corner) for algorithm in group.algorithms
                )
                plugin_memory += sum(metric.component.memory(corner) for metric in group.metrics)
                source.memory = max(source.memory, corner.memory() + plugin_memory)
        return key

    def _build_metric_entry(self, setting: Setting[Metric], directory: Path) -> MetricEntry:
        metric = setting.component
        self.metrics[code := hash_metric(self._identities.get_identity(setting, metric))] = metric
        with wrap_plugin_errors(f"{setting.location}: {metric.name}"):
            return MetricEntry(
                **get_entry_fields(setting, directory),
                code=code,
                fields=list(metric.fields) if isinstance(metric, CellMetric) else None,
                columns=None if metric.columns is None else dict(metric.columns),
                curves=list(metric.curves),
                third_party=not is_built_in_class(type(metric)),
                target=self.suite.target if metric.once_per_cell else None,
            )

    def _add_tasks(
        self,
        setting: Setting[Algorithm],
        group: ModelGroup,
        sources: dict[str | None, str],
        metrics: list[MetricEntry],
    ) -> list[SeriesKeys]:
        algorithm = setting.component
        if setting.per_graph:
            algorithm = PerGraph(algorithm=algorithm, formulas=setting.per_graph)
        trial_metrics = {
            index: metric
            for index, metric in enumerate(group.metrics)
            if not isinstance(metric.component, CellMetric)
        }
        title = get_entry_fields(setting, self.suite.path.parent)["title"]
        series_keys = []
        for instance, source_key in sources.items():
            source = self.sources[source_key]
            key = self._add_series(title, setting, algorithm, source=source_key)
            task = Task(
                title=f"{title} on {source.title}", algorithm=self._wrap_component(algorithm)
            )
            task = source.tasks.setdefault(key, task)
            limits = filter(None, [task.max_workers, setting.max_workers])
            task.max_workers = min(limits, default=None)
            task.gpus = max(task.gpus, setting.gpus)
            metric_keys = {}
            for index, metric in trial_metrics.items():
                metric_title = f"the metric {metrics[index].title}"
                target = metrics[index].target
                context = {"target": asdict(target)} if target else {}
                metric_keys[index] = self._add_series(
                    metric_title, metric, metric.component, trials=key, **context
                )
                task.metric_tasks[metric_keys[index]] = Task(
                    title=f"{metric_title} of {task.title}",
                    algorithm=task.algorithm,
                    metric=self._wrap_component(metric.component),
                    metric_stream=hash_json(get_seed_setting(metric.component)),
                    target=target,
                )
            series_keys.append(
                SeriesKeys(instance=instance, source=source_key, key=key, metrics=metric_keys)
            )
        return series_keys


class _IdentityCache:
    """A cache of each component's part of a cache key. Create a new one to see later edits."""

    def __init__(self, suite_directory: Path, code_index: CodeIndex | None) -> None:
        self._suite_directory = suite_directory
        self._code_index = code_index or CodeIndex()
        self._inputs: dict[tuple[str, ...], dict[str, str]] = {}
        # Each component is kept with its identity, so that its id is not reused.
        self._identities: dict[int, tuple[Component, dict[str, Any]]] = {}

    def get_identity(self, setting: Setting[Component], component: Component) -> dict[str, Any]:
        with wrap_plugin_errors(setting.location):
            if id(component) not in self._identities:
                self._identities[id(component)] = (
                    component,
                    compute_identity(component, self._code_index),
                )
            if setting.inputs not in self._inputs:
                self._inputs[setting.inputs] = hash_inputs(setting.inputs, self._suite_directory)
        return self._identities[id(component)][1] | {"inputs": self._inputs[setting.inputs]}

    def get_problem_identity(self, setting: Setting[Problem]) -> dict[str, Any]:
        """Return the problem's part of a graph source's identity. The default adds nothing."""
        problem = setting.component
        if problem.is_default and problem.weighted is None:
            return {}
        return {"problem": self.get_identity(setting, problem)}

    def list_input_paths(self) -> list[str]:
        names = {name for digests in self._inputs.values() for name in digests}
        return [str(self._suite_directory / name) for name in sorted(names)]


def _build_problem_entry(suite: Suite) -> ProblemEntry:
    problem = suite.problem.component
    if problem.is_default:
        return ProblemEntry()
    fields = get_entry_fields(suite.problem, suite.path.parent)
    with wrap_plugin_errors(f"{suite.problem.location}: {problem.name}"):
        return ProblemEntry(
            name=problem.name,
            params=fields["params"],
            title=fields["title"],
            objective_label=str(problem.objective_label),
            direction=problem.direction,
            weighted=bool(problem.weighted),
            is_default=False,
            omitted_metrics=suite.omitted_metrics,
        )


def _get_plugin_versions(suite: Suite) -> dict[str, str]:
    versions = {}
    for origin in {entry.origin for entry in suite.registry.entries}:
        with suppress(PackageNotFoundError):
            versions[origin] = _get_version(origin)
    return dict(sorted(versions.items()))
