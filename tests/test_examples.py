import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"
RUNS = {
    "demo.py": (["--evaluations", "4"], "demo.png"),
    "evolve.py": ([], "On the test split"),
    "guided_climb.py": ([], "change_"),
    "seeded_population.py": ([], "score and cost"),
}


@pytest.mark.parametrize("name", sorted(path.name for path in EXAMPLES.glob("*.py")))
def test_example_runs(name, tmp_path):
    arguments, expected = RUNS[name]
    command = [sys.executable, EXAMPLES / name, *arguments]
    assert expected in subprocess.check_output(command, cwd=tmp_path, text=True)
