"""The closing summary of a run."""

import shlex
from collections import Counter

from autogan import Layer, Network
from autogan.form import Form, is_picture
from neuroevo.run import Run

SOURCES = {
    "model": "this model",
    "gaussian": "a Gaussian",
    "shuffled": "shuffled",
    "real": "training rows",
}
_UNMODELLED = {"identifier": " (made up in samples)", "text": " (left empty in samples)"}
_IDEALS = {
    **dict.fromkeys(("detection AUC", "nearness to training"), " (0.5 is ideal)"),
    **dict.fromkeys(("variety", "coverage"), " (1 is ideal)"),
    "copying": " (0 is none, 1 is all)",
}
_MOST_NAMED = 40


def describe_columns(form: Form) -> list[str]:
    """A line for each type."""
    names: dict[str, list[str]] = {}
    for column in form.columns or ():
        names.setdefault(column.kind, []).append(repr(str(column.name))[1:-1])
    lines = []
    for kind, own in names.items():
        listed = ", ".join(own[:_MOST_NAMED]) + " ..." * (len(own) > _MOST_NAMED)
        lines.append(f"  {kind:12}{listed}{_UNMODELLED.get(kind, '')}")
    return lines


def describe_layer(layer: Layer) -> str:
    kind = [] if layer.kind == "dense" else [f"{layer.kind} {layer.kernel}/{layer.stride}"]
    normalised = ["normalised"] * (layer.normalisation != "none")
    dropout = [f"dropout {layer.dropout:g}"] * (layer.dropout > 0)
    return " ".join([*kind, str(layer.size), *normalised, layer.activation, *dropout])


def _describe(network: Network) -> str:
    layers = " > ".join(map(describe_layer, network.layers))
    return f"{layers}; learning rate {network.learning_rate:g}, updates {network.updates}"


def headline(run: Run) -> list[str]:
    best = run.best
    statuses = Counter(line.status for line in run.log if line.phase == "search")
    finalists = len(run.log) - statuses.total()
    counts = ", ".join(f"{count} {status}" for status, count in sorted(statuses.items()))
    return [
        f"Tried {statuses.total()} GANs ({counts}), then trained {finalists} finalists."
        if run.settings["strategy"] is not None
        else f"Trained for {best.iterations} iterations (stopped by {best.stop_reason}).",
        f"The model is number {best.id} at iteration {best.best_iteration}: "
        f"{best.oracle['name']} {best.score:.4g} on the validation split.",
    ]


def figure_title(run: Run, name: str) -> str:
    if name != "score":
        return name + _IDEALS.get(name, "")
    direction = "higher" if run.best.higher_is_better else "lower"
    return f"{run.best.oracle['name']} ({direction} is better)"


def summarise(run: Run) -> str:
    genome, folder = run.best.genome, shlex.quote(str(run.path))
    lines = [
        *headline(run),
        f"  loss           {genome.loss}; {genome.latent_size} {genome.latent} latent variables",
        f"  generator      {_describe(genome.generator)}",
        f"  discriminator  {_describe(genome.discriminator)}",
    ]
    if run.figures is not None:
        rows = {"On the test split": [f"{SOURCES[source]:>15}" for source in run.figures["score"]]}
        for name, row in run.figures.items():
            rows[f"  {figure_title(run, name)}"] = [f"{value:>15.4g}" for value in row.values()]
        width = max(map(len, rows)) + 2
        lines += ["", *(title.ljust(width) + "".join(cells) for title, cells in rows.items())]
    lines += [f"\nWarning: {warning}" for warning in run.warnings]
    pictures = is_picture(run.model.form.image)
    output = "100 --out samples.png" if pictures else "1000 --out samples.csv"
    lines += ["", "Next"]
    if (page := run.path / "report.html").exists():
        lines.append(f"  Open {page} in a browser.")
    lines.append(f"  neuroevo sample {folder} -n {output}")
    if run.settings["strategy"] is not None:
        lines += [
            f"  neuroevo learn {folder} --out prior.json    (then search with --prior prior.json)",
            "  To search further, repeat the command with more --evaluations or with --time.",
        ]
    return "\n".join(lines)
