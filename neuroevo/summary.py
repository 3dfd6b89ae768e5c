"""The closing summary of a run."""

import shlex
from collections import Counter

from autogan import Layer, Network
from neuroevo.run import Run

_SOURCES = {"model": "this model", "gaussian": "a Gaussian", "real": "real rows"}


def describe_layer(layer: Layer) -> str:
    kind = [] if layer.kind == "dense" else [f"{layer.kind} {layer.kernel}/{layer.stride}"]
    normalised = ["normalised"] * (layer.normalisation != "none")
    dropout = [f"dropout {layer.dropout:g}"] * (layer.dropout > 0)
    return " ".join([*kind, str(layer.size), *normalised, layer.activation, *dropout])


def _describe(network: Network) -> str:
    layers = " > ".join(map(describe_layer, network.layers))
    return f"{layers}; learning rate {network.learning_rate:g}, updates {network.updates}"


def summarise(run: Run) -> str:
    best, oracle = run.best, run.best.oracle["name"]
    genome, folder = best.genome, shlex.quote(str(run.path))
    searched = run.settings["strategy"] is not None
    statuses = Counter(line.status for line in run.log if line.phase == "search")
    finalists = len(run.log) - statuses.total()
    counts = ", ".join(f"{count} {status}" for status, count in sorted(statuses.items()))
    lines = [
        f"Tried {statuses.total()} GANs ({counts}), then trained {finalists} finalists."
        if searched
        else f"Trained for {best.iterations} iterations (stopped by {best.stop_reason}).",
        f"The model is number {best.id} at iteration {best.best_iteration}: "
        f"{oracle} {best.score:.4g} on the validation split.",
        f"  loss           {genome.loss}; {genome.latent_size} {genome.latent} latent variables",
        f"  generator      {_describe(genome.generator)}",
        f"  discriminator  {_describe(genome.discriminator)}",
    ]
    if run.figures is not None:
        score = f"{oracle} ({'higher' if best.higher_is_better else 'lower'} is better)"
        width = len(score) + 4
        lines += [
            "",
            "On the test split".ljust(width) + "".join(f"{s:>12}" for s in _SOURCES.values()),
        ]
        for name, row in run.figures.items():
            title = f"  {score if name == 'score' else name}".ljust(width)
            lines.append(title + "".join(f"{row[source]:>12.4g}" for source in _SOURCES))
    lines += ["", "Next", f"  neuroevo sample {folder} -n 1000 --out samples.csv"]
    if searched:
        lines += [
            f"  neuroevo learn {folder} --out prior.json    (then search with --prior prior.json)",
            "  To search further, repeat the command with more --evaluations or with --time.",
        ]
    return "\n".join(lines)
