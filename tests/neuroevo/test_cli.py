import json
import signal
import subprocess
import sys
import time

import matplotlib.image
import numpy as np
import pytest

import neuroevo
from neuroevo.cli import main

COMMAND = [sys.executable, "-m", "neuroevo"]
LOG_KEYS = {
    *("id", "generation", "parents", "operator", "genome", "seed", "phase", "status", "score"),
    *("curve", "best_iteration", "iterations", "stop_reason", "cost", "seconds"),
}


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(line):
        handler = signal.getsignal(signal.SIGTERM)
        try:
            code = main(line.split())
        except SystemExit as exit:
            code = exit.code
        finally:
            signal.signal(signal.SIGTERM, handler)
        return code, *capsys.readouterr()

    return run


def test_the_main_job(cli, tmp_path, rng):
    np.savez("shifted.npz", X=rng.normal(1000, 5, (80, 3)), y=np.arange(80) % 2)
    code, out, err = cli("search shifted.npz --evaluations 6 --iterations 100")
    assert code == 0
    assert "space mlp, oracle neighbours, prior builtin for arrays, budget 6 evaluations" in err
    assert "On the test split" in out
    assert "neuroevo sample runs/shifted" in out

    lines = [json.loads(line) for line in cli("log runs/shifted")[1].splitlines()]
    assert all(line.keys() >= LOG_KEYS for line in lines)
    (tmp_path / "best.json").write_text(json.dumps(lines[-1]["genome"]))

    assert cli("learn runs/shifted --out priors/p.json")[0] == 0
    again = "search F5 --prior priors/p.json --start best.json --oracle igd --evaluations 3"
    assert "distance to front" in cli(f"{again} --iterations 100")[1]
    assert neuroevo.load("runs/F5").log[0].genome.to_dict() == lines[-1]["genome"]

    assert cli("sample runs/shifted -n 50 --label 1 --out s.csv")[0] == 0
    rows = np.loadtxt("s.csv", delimiter=",", skiprows=1)
    assert rows.shape == (50, 4)
    assert (abs(rows[:, :3] - 1000) < 30).all()
    assert (rows[:, 3] == 1).all()
    assert cli("sample runs/shifted -n 50 --label 1 --out s.npy")[0] == 0
    np.testing.assert_array_equal(np.load("s.npy"), rows[:, :3])
    assert cli("sample runs/shifted -n 50 --out s.png")[0] == 0
    assert matplotlib.image.imread("s.png").std() > 0


def test_train_and_an_image_grid(cli):
    assert "Trained for 200 iterations" in cli("train digits --iterations 200")[1]
    assert cli("sample runs/digits-train -n 20 --out grid.png")[0] == 0
    height, width, _ = matplotlib.image.imread("grid.png").shape
    assert height / width == 4 / 5
    assert cli("sample runs/digits-train -n 20 --out s.npz")[0] == 0
    assert np.load("s.npz")["X"].shape == (20, 8, 8)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("search missing.csv", "no file or data set"),
        ("search F1 --strategy magic", "Choose from evolve"),
        ("search F1 --selection magic", "Choose from truncation"),
        ("search F1 --space magic", "Unknown space"),
        ("search F1 --prior magic", "Unknown prior"),
        ("search F1 --prior junk.json", "not a readable metamodel"),
        ("search F1 --prior builtin --unguided", "uses no prior"),
        ("search F1 --oracle magic", "Choose from neighbours"),
        ("search gaussians8 --oracle igd", "needs known objectives"),
        ("search F1 --device magic", "Unknown device"),
        ("search F1 --time soon", "as in 90s"),
        ("search F1 --evaluations 0", "from 1 up"),
        ("search F1 --evaluations many", "invalid int"),
        ("search F1 --iterations 0", "from 1 up"),
        ("search F1 --workers 0", "from 1 up"),
        ("search F1 --seed -1", "from 0 up"),
        ("search F1 --target y", "target column"),
        ("search F1 --magic", "unrecognized arguments"),
        ("search F1 --start missing.json", "Unknown genome"),
        ("train F1 --genome junk.json", "is not JSON"),
        ("sample nowhere -n 5 --out s.csv", "not a run"),
        ("sample nowhere -n 5 --out s.doc", "End its name in"),
        ("log nowhere", "not a run"),
        ("learn nowhere --out p.json", "not a run"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(cli, tmp_path, line, cause):
    (tmp_path / "junk.json").write_text("{")
    code, _, err = cli(line)
    assert code != 0
    assert cause in err
    assert err.count("\n") == 1
    assert [path.name for path in tmp_path.iterdir()] == ["junk.json"]


@pytest.mark.parametrize(
    ("code", "heavy"),
    [
        ("import neuroevo.cli", {"numpy"}),
        ("import neuroevo.worker", {"torch", "pgmpy", "pandas", "deap"}),
        ("import neuroevo.api", {"torch", "pgmpy", "pandas"}),
    ],
)
def test_slow_imports_wait_until_they_are_needed(code, heavy):
    loaded = subprocess.check_output([sys.executable, "-c", f"{code}, sys; print(*sys.modules)"])
    assert not heavy & set(loaded.decode().split())


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_search_resumes_to_the_same_log(stop, tmp_path, timeless):
    options = ["search", "gaussians8", "--evaluations", "24", "--iterations", "100", "--out"]
    with subprocess.Popen(
        [*COMMAND, *options, tmp_path / "cut"], stderr=subprocess.PIPE
    ) as process:
        while process.poll() is None and not (tmp_path / "cut" / "model.safetensors").exists():
            time.sleep(0.01)
        process.send_signal(stop)
        # The pipe closes only once the workers have gone too.
        assert b"Traceback" not in process.stderr.read()
    interrupted = neuroevo.load(tmp_path / "cut")
    assert len(interrupted.log) < 24
    assert interrupted.model.sample(3).shape == (3, 2)
    for name in ("cut", "whole"):
        subprocess.run([*COMMAND, *options, tmp_path / name], check=True, capture_output=True)
    assert timeless(neuroevo.load(tmp_path / "cut")) == timeless(neuroevo.load(tmp_path / "whole"))
