import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import lowdeg_bench as lb

PATH = lb.Graph.from_edges(4, [(0, 1), (1, 2)])
OMEGA = lb.Randomness.from_seed(4, 7)


def run_command(*argv, **params):
    return lb.execute(lb.algorithm("command", argv=list(argv), **params), PATH, OMEGA)


def get_vertices(output):
    return output.mask.nonzero()[0].tolist()


def has_exited(pid):
    try:
        return psutil.Process(pid).wait(0.2) is None
    except psutil.NoSuchProcess:
        return True
    except psutil.TimeoutExpired:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE


@pytest.mark.parametrize(
    ("answer", "text"),
    [
        ("ids1", "1 3\n4"),
        ("ids1", "c size 3\ns 3\nv 1 3\nv 4"),
        ("ids0", "[0, 2, 3]"),
        ("mask", "1\n0\n1\n1"),
        ("mask", "1011"),
        ("cover", "s vc 4 1\n2"),
    ],
)
def test_command_parses_each_answer_format(answer, text):
    assert get_vertices(run_command("echo", text, answer=answer)) == [0, 2, 3]


@pytest.mark.parametrize(
    ("format", "text"),
    [
        ("dimacs", "p edge 4 2\ne 1 2\ne 2 3\n"),
        ("metis", "4 2\n2\n1 3\n2\n\n"),
        ("pace", "p td 4 2\n1 2\n2 3\n"),
    ],
)
def test_command_passes_graph_and_arguments(tmp_path, format, text):
    script = 'cd "$1"; cp "$2" graph; echo "$4" "$5" > words; echo 2 > "$3"; echo chatter'
    arguments = [tmp_path, "{graph}", "{output}", "--seed={seed},{seconds}", "$(no shell) {other}"]
    assert get_vertices(
        run_command("sh", "-c", script, "sh", *arguments, format=format, seconds=20)
    ) == [1]
    assert (tmp_path / "graph").read_text() == text
    assert (tmp_path / "words").read_text() == "--seed=7,20 $(no shell) {other}\n"


def test_command_sends_graph_to_stdin():
    assert get_vertices(run_command("sh", "-c", "read p edge n m; echo $n")) == [3]


@pytest.mark.parametrize(
    ("text", "answer", "cause"),
    [
        ("1 2", "ids1", "adjacent"),
        ("0 2", "ids1", "the vertices are 1 to 4"),
        ("4", "ids0", "the vertices are 0 to 3"),
        ("1 1", "ids1", "repeated"),
        ("1 0 1", "mask", "4 digits"),
        ("1 0 2 0", "mask", "4 digits"),
        ("1", "cover", "adjacent"),
    ],
)
def test_command_rejects_invalid_set(text, answer, cause):
    with pytest.raises(lb.InvalidSet, match=cause):
        run_command("echo", text, answer=answer)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (
            "echo c hello; echo no licence >&2; exit 3",
            "status 3, and its output may be truncated.*no licence",
        ),
        ("echo 1; echo size = 1", "line 2 of its answer has 'size'"),
        ("true {output}", "status 0, and it gave no answer"),
        ("kill -9 $$", "signal 9"),
        ("echo 1; kill -SEGV $$", "signal 11.*standard output ends: 1"),
        ("echo 1; kill -TERM $$", "signal 15"),
        ("echo 1; sh -c 'kill -ABRT $$'; exit $?", "signal 6"),
        ("trap 'echo 1; kill -SEGV $$' TERM; sleep 30 & wait", "signal 11"),
        ("true", "status 0, and it gave no answer"),
        ("echo c cannot read it; echo '# sorry'", "no answer.*output ends: c cannot read it"),
        ("echo s UNKNOWN", "no answer"),
        ("echo s vc 4 2; echo 1", "announces 2 vertices, but has 1"),
        ("sleep 30", "stopped at 0.5 s, and it gave no answer"),
    ],
)
def test_command_raises_without_answer(script, cause):
    with pytest.raises(RuntimeError, match=cause):
        run_command("sh", "-c", script, seconds=0.5)


@pytest.mark.parametrize(
    "params", [{}, {"stream": True}, {"success_statuses": [10], "seconds": 60}]
)
def test_command_rejects_undeclared_exit_status(params):
    with pytest.raises(RuntimeError, match=r"status 1, .*set success_statuses: \[1\]"):
        run_command("sh", "-c", "echo 2; exit 1", **params)


@pytest.mark.parametrize("status", [0, 10, 130])
def test_command_accepts_declared_exit_status(status):
    output = run_command("sh", "-c", f"echo 2; exit {status}", success_statuses=[10, 130])
    assert (get_vertices(output), output.info) == ([1], {"exit_status": status, "stopped": False})


def test_command_accepts_any_exit_status_after_sigterm():
    output = run_command("sh", "-c", "trap 'exit 1' TERM; echo 2; sleep 30 & wait", seconds=0.5)
    assert (get_vertices(output), output.info) == ([1], {"exit_status": 1, "stopped": True})


def test_success_statuses_is_not_swept(workspace):
    command = "{argv: [sh, -c, 'echo 1; exit 20'], success_statuses: [10, 20]}"
    suite = "trials: 1\nmodels: {gnp: {n: 9, p: 0}}\nalgorithms: {command: " + command + "}"
    assert [(cell["size"], cell["failed"]) for cell in workspace.run(suite).cells] == [(1, 0)]


def test_command_accepts_answer_after_sigterm(tmp_path):
    (tmp_path / "solver").write_text("trap 'sleep 0.1; echo 1 3; exit' TERM; sleep 30 & wait")
    output = run_command("sh", "-c", 'sh "$0"; true', tmp_path / "solver", seconds=0.5)
    assert (get_vertices(output), output.info["stopped"]) == ([0, 2], True)


@pytest.mark.slow
def test_command_kills_processes_ignoring_sigterm(tmp_path):
    script = "trap '' TERM; echo 2; sleep 30 & echo $$ $! > \"$0\"; wait"
    output = run_command("sh", "-c", script, tmp_path / "pids", seconds=0.5)
    assert (get_vertices(output), output.info["exit_status"]) == ([1], -9)
    assert [has_exited(int(pid)) for pid in (tmp_path / "pids").read_text().split()] == [True, True]


def test_input_files_lists_program_and_script():
    files = lb.algorithm("command", argv=["sh", __file__, "{graph}"]).list_input_files()
    assert files == [Path(shutil.which("sh")), Path(__file__)]


@pytest.mark.parametrize(
    ("argv", "cause"),
    [
        (["no-such-solver"], "no program"),
        (["sh -c true"], "an item of its own"),
        ([__file__], "not executable"),
        ([sys.executable, "{grpah}"], "did you mean {graph}"),
        ([sys.executable, "{seconds}"], "give the parameter seconds"),
        ([], "argv"),
    ],
)
def test_command_validates_argv(argv, cause):
    with pytest.raises(lb.InputError, match=cause):
        lb.algorithm("command", argv=argv)


@pytest.mark.parametrize("text", ["[]", "v", "c none fits\ns 0"])
def test_command_accepts_explicit_empty_set(text):
    assert get_vertices(run_command("echo", text)) == []


def test_command_rejects_empty_output_as_cover():
    edgeless = lb.Graph.from_edges(4, [])
    algorithm = lb.algorithm("command", argv=["echo", "s vc 4 0"], answer="cover")
    assert lb.execute(algorithm, edgeless, OMEGA).kept == 4
    with pytest.raises(RuntimeError, match="no answer"):
        lb.execute(algorithm.replace(argv=["true"]), edgeless, OMEGA)


def test_command_raises_oserror_on_full_disk(monkeypatch):
    usage = shutil.disk_usage(".")._replace(free=0)
    monkeypatch.setattr(shutil, "disk_usage", lambda directory: usage)
    with pytest.raises(OSError, match="No space left"):
        run_command("echo", "1")


@pytest.mark.parametrize("script", ["{ %s; }", "{ %s; } > {output}"])
def test_stream_records_answers_in_trace(script):
    lines = "echo 2; sleep 0.05; echo c better; echo 2 4; sleep 0.05; printf '1 3 4'"
    output = run_command("sh", "-c", script % lines, stream=True)
    assert get_vertices(output) == [0, 2, 3]
    assert [size for _, size in output.trace] == [1, 2, 3]


def test_stream_drops_truncated_line():
    output = run_command(
        "sh", "-c", "echo 2; printf '1 3 4'; exec sleep 30", stream=True, seconds=0.3
    )
    assert get_vertices(output) == [1]


def test_stream_rejects_invalid_set():
    with pytest.raises(lb.InvalidSet, match="adjacent"):
        run_command("sh", "-c", "echo 1 2; echo 1 3 4", stream=True)


def test_stream_rejects_non_numeric_text():
    with pytest.raises(RuntimeError, match="'best' where a number should be"):
        run_command("sh", "-c", "echo best 3; sleep 30", stream=True)


@pytest.mark.parametrize("stream", [False, True])
def test_command_waits_without_cpu_time(stream):
    run_command("echo", "2", stream=stream)
    start = time.process_time()
    run_command("sh", "-c", "sleep 1; echo 2", stream=stream, seconds=20)
    assert time.process_time() - start < 0.1


@pytest.mark.skipif(sys.platform != "linux", reason="needs a subreaper")
def test_command_reaps_solver_behind_wrapper():
    solver = (
        "import time\nwhile time.process_time() < 0.2: pass\nprint(2, flush=True)\ntime.sleep(30)"
    )
    start_seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    run_command("sh", "-c", '"$0" -c "$1"; true', sys.executable, solver, seconds=2)
    assert sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - start_seconds >= 0.19


def test_command_passes_environment_unchanged(tmp_path):
    script = 'env -0 > "$0"; echo 2'
    run_command("sh", "-c", script, tmp_path / "actual")
    subprocess.run(["sh", "-c", script, tmp_path / "expected"], check=True)
    assert (tmp_path / "actual").read_bytes() == (tmp_path / "expected").read_bytes()


def test_params_sweep_and_fill_placeholders(workspace):
    command = "{label: echo, argv: [echo, '{a}', '{b}'], params: {a: [1, 2], b: [5, '6 7']}}"
    suite = "trials: 1\nmodels: {gnp: {n: 9, p: 0}}\nalgorithms: {command: " + command + "}"
    results = workspace.run(suite)
    sizes = {(*c["algorithm_params"]["params"].values(),): c["size"] for c in results.cells}
    assert sizes == {(1, 5): 2, (1, "6 7"): 3, (2, 5): 2, (2, "6 7"): 3}
    assert len({cell["algorithm_label"] for cell in results.cells}) == 4


def test_name_in_params_is_a_report_axis(workspace):
    params = "{tenure: [1, 2], format: [5, '6 7']}"
    command = "{label: echo, argv: [echo, '{tenure}', '{format}'], params: " + params + "}"
    suite = "trials: 1\nmodels: {gnp: {n: 9, p: 0}}\nalgorithms: {command: " + command + "}"
    results = workspace.run(suite)
    table = results.render("markdown", across="tenure", value="size").replace("*", "")
    rows = [[text.strip() for text in line.split("|")[1:-1]] for line in table.splitlines()]
    assert ["algorithm", "tenure=1", "tenure=2"] in rows
    assert ["echo params.format=5", "2", "2"] in rows
    [figure] = results.figures(only="size-tenure").values()
    assert figure.axes[0].get_xlabel() == "tenure"


@pytest.mark.parametrize(
    ("argument", "name", "expected"),
    [("{tenur}", "tenure", "did you mean"), ("1", "a", "not use"), ("{seed}", "seed", "rename")],
)
def test_params_must_match_placeholders(argument, name, expected):
    with pytest.raises(ValueError, match=expected):
        lb.algorithm("command", argv=["echo", argument], params={name: 1})
