"""Commands in new interpreters, which most tests replace with forks. See `prefork`."""

import json
import os

REPORT_PROCESS = """
    import json
    state = {
        "argv": sys.argv[1:],
        "directory": os.getcwd(),
        "import_path": sys.path[:2],
        "is_seekable": sys.__stdout__.seekable(),
        "is_preloaded": "scipy.special" in sys.modules,
    }
    Path("state.json").write_text(json.dumps(state))
"""


def test_commands_import_what_they_use(workspace, template_pool):
    workspace.run("trials: 2\nmodels: {gnp: {n: 9, p: 0}}\nalgorithms: greedy")
    template_pool.is_enabled = False
    for command, expected in {
        "merge store.sqlite --output b.sqlite": "",
        "export b.sqlite": '"size": 9',
        "export b.sqlite --solutions solutions": "",
        "verify solutions": "2",
        "replay b.sqlite": "",
        "list": "min_degree",
        "schema": '"algorithms"',
        "new-plugin mine": "mine",
    }.items():
        assert expected in workspace.run_command(*command.split()).stdout


def test_forked_command_matches_new_interpreter(workspace, template_pool):
    workspace.write_plugin(REPORT_PROCESS)
    environment = os.environ | {"PYTHONPATH": str(workspace.directory / "site")}
    results = []
    for is_forked in (True, False):
        template_pool.is_enabled = is_forked
        process = workspace.run_command("list", "--plugin", "mine.py", env=environment)
        state = json.loads((workspace.directory / "state.json").read_text())
        assert state.pop("is_preloaded") == is_forked
        results.append((process.stdout, process.stderr, state))
    assert results[0] == results[1]
