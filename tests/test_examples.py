import re
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"
PAGES = [
    str(page.relative_to(EXAMPLES.parent))
    for page in sorted([EXAMPLES.parent / "README.md", *EXAMPLES.parent.glob("docs/*.md")])
    if "```python" in page.read_text("utf-8")
]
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


@pytest.mark.parametrize("page", PAGES)
def test_python_in_the_docs_runs(page, tmp_path):
    blocks = re.findall(r"```python\n(.*?)```", (EXAMPLES.parent / page).read_text("utf-8"), re.S)
    assert blocks
    subprocess.run([sys.executable, "-c", "\n".join(blocks)], cwd=tmp_path, check=True)
