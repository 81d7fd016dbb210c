"""Settings come from two files and the flags, and each mistake is named where it stands."""

import pickle
import subprocess
import sys
from pathlib import Path

import pytest

from recon_props.errors import CannotRun
from recon_props.project.root import read_project
from recon_props.project.settings import Settings, load_settings, require_financial

OTHER_TOOL = '[tool.other]\nseed = "x"\ndomain = "y"\n\n'


def project(root, table=None, vibeflow=None):
    if table is not None:
        (root / "pyproject.toml").write_text(f"{OTHER_TOOL}[tool.recon-props]\n{table}\n")
    if vibeflow is not None:
        (root / "vibeflow.config.json").write_text(vibeflow)
    return root


def test_a_project_without_settings_gets_the_defaults(tmp_path):
    settings = load_settings(project(tmp_path, ""))
    assert settings == Settings(tmp_path, tmp_path / ".vibeflow", None, None, 1337, 1000, 50)
    assert pickle.loads(pickle.dumps(settings)) == settings


def test_every_setting_is_read_from_a_folder_below_the_root(tmp_path):
    table = """domain = "Financial"
        ledger = "a.b:C"
        seed = 0
        iterations = 0
        max-concurrency = 1000
        ring-size = 2
        patterns = ["dead-leg", "DEAD-LEG"]
        machines = ["a.holds:Holds", "a.fees"]
        instrument = "a"
        checks = ["a.checks"]
        output-dir = "out"
        shadow = {enabled = true}"""
    (project(tmp_path, table, '{"outputDir": "theirs"}') / "deep").mkdir()
    assert load_settings(tmp_path / "deep") == Settings(
        *(tmp_path, tmp_path / "out", "financial", "a.b:C", 0, 0, 1000, 2),
        *(("DEAD-LEG",), ("a.holds:Holds", "a.fees"), ("a",), ("a.checks",)),
    )


def test_the_vibeflow_file_gives_only_the_domain_and_the_folder(tmp_path):
    project(tmp_path, vibeflow='{"domain": "financial", "outputDir": "o/", "seed": "theirs"}')
    assert load_settings(tmp_path) == Settings(tmp_path, tmp_path / "o", "financial")


def test_a_flag_beats_a_file_unless_it_is_none(tmp_path):
    settings = load_settings(project(tmp_path, "seed = 1\niterations = 2"), seed=0, iterations=None)
    assert (settings.seed, settings.iterations) == (0, 2)


def test_a_bad_flag_is_named_and_no_flag_sets_the_domain(tmp_path):
    with pytest.raises(CannotRun, match=r"--max-concurrency is 1\. .* from 2 to 1,000"):
        load_settings(tmp_path, max_concurrency=1)
    with pytest.raises(TypeError, match="domain"):
        load_settings(tmp_path, domain="financial")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("sede = 1", "Did you mean 'seed'"),
        ("Max_Concurrency = 3", "Did you mean 'max-concurrency'"),
        ("zzz = 1", "Use one of: domain, ledger"),
        ('seed = "1"', "whole number"),
        ("seed = true", "whole number"),
        ("iterations = 10_000_001", "from 0 to 10,000,000"),
        ("ring-size = 1", "from 2 to 1,000"),
        ('ledger = "tests/adapter.py"', "module:name"),
        ('ledger = ""', "module:name"),
        ("checks = [1]", "module names"),
        ("output-dir = 3", "path of a folder"),
    ],
)
def test_a_bad_setting_is_refused_at_its_line(tmp_path, line, message):
    with pytest.raises(CannotRun, match=rf"^pyproject\.toml:7: .*{message}"):
        load_settings(project(tmp_path, f"# {line}\n{line}"))


@pytest.mark.parametrize("name", ["tool.recon_props", "Tool.Recon-Props", "recon-props"])
def test_a_misspelt_table_is_not_passed_over(tmp_path, name):
    (tmp_path / "pyproject.toml").write_text(f'\n[{name}]\nledger = "a:B"\n')
    with pytest.raises(CannotRun, match=r"pyproject\.toml:2: write .* as tool\.recon-props"):
        load_settings(tmp_path)


def test_a_byte_order_mark_and_crlf_change_nothing(tmp_path):
    (tmp_path / "pyproject.toml").write_bytes(b'\xef\xbb\xbf[tool."recon-props"]\r\nseed = 4\r\n')
    assert load_settings(tmp_path).seed == 4


@pytest.mark.parametrize(
    ("table", "vibeflow", "message"),
    [
        ("", None, "declares no domain"),
        ('domain = "games"', '{"domain": "financial"}', r"pyproject\.toml:6: .*'games'"),
        ('domain = "financial"', '{\n"domain": "games"}', r"config\.json:2: .*'games'"),
    ],
)
def test_only_a_financial_project_may_run(tmp_path, table, vibeflow, message):
    with pytest.raises(CannotRun, match=message):
        require_financial(read_project(project(tmp_path, table, vibeflow)))
    require_financial(read_project(project(tmp_path, "", '{"domain": "Financial"}')))


def test_a_project_without_markdown_inputs_loads_no_parser(tmp_path):
    script = """if True:
        import sys
        from pathlib import Path
        from recon_props.project.settings import load_settings
        from recon_props.project.rules import load_rules
        from recon_props.project.strategy import load_patterns
        settings = load_settings(Path(sys.argv[1]))
        load_rules(settings.root, settings.output_dir, None)
        load_patterns(settings.root, settings.output_dir, None)
        print(sorted({"pydantic", "yaml", "markdown_it"} & set(sys.modules)))"""
    command = [sys.executable, "-c", script, tmp_path]
    ran = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True)
    assert ran.stdout.strip() == b"[]", ran.stderr
