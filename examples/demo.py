"""The whole loop in about a minute: search, log, learn, search again from that, and sample."""

import argparse
from pathlib import Path

from matplotlib.figure import Figure

import neuroevo
from neuroevo.data import open_data

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--out", type=Path, default=Path("runs/demo"))
parser.add_argument("--evaluations", type=int, default=60)
args = parser.parse_args()

first = neuroevo.search("gaussians8", out=args.out / "gaussians8", evaluations=args.evaluations)
print(first.summary(), end="\n\n")
print(first.to_dataframe().nsmallest(3, "score")[["id", "phase", "operator", "loss", "score"]])

prior = neuroevo.learn([first], args.out / "prior.json")
second = neuroevo.search(
    "gaussians25", out=args.out / "gaussians25", prior=prior, evaluations=args.evaluations
)
print(second.summary())

figure = Figure(figsize=(10, 5), layout="constrained")
for axes, run in zip(figure.subplots(1, 2), (first, second), strict=True):
    real = open_data(run.path.name).rows[:2000]
    axes.scatter(*real.T, s=60, color="0.8", label="real")
    axes.scatter(*run.model.sample(2000, seed=0).T, s=3, color="crimson", label="generated")
    axes.set(title=run.path.name, aspect="equal")
figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=2)
figure.savefig(args.out / "demo.png")
print(f"\nReal against generated points: {args.out / 'demo.png'}")
