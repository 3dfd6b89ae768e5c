"""One self-contained HTML page for a run, for several, or for a metamodel."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

import metamodel
from autogan.files import StrPath, replacing
from metamodel import Metamodel
from neuroevo.reporting import pages
from neuroevo.run import Run, load

Source = Run | Metamodel | StrPath


def report(sources: Source | Iterable[Source], out: StrPath | None = None) -> Path:
    """Write the page, and return its path: by default in the run's folder, or else report.html."""
    given = [sources] if isinstance(sources, Run | Metamodel | str | PathLike) else list(sources)
    opened = [
        s if isinstance(s, Run | Metamodel) else metamodel.load(s) if Path(s).is_file() else load(s)
        for s in given
    ]
    runs = list({s.path.resolve(): s for s in opened if isinstance(s, Run)}.values())
    models = [source for source in opened if isinstance(source, Metamodel)]
    if not opened or (models and len(opened) > 1):
        raise ValueError("Give one or more runs, or a single metamodel.")
    path = Path(out or (runs[0].path if len(runs) == 1 else Path()) / "report.html")
    if path.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"Cannot write {path}. End its name in .html.")
    if out is None and path.is_file() and pages.SIGNATURE not in path.read_text("latin-1"):
        raise ValueError(f"{path} exists and is not a report. Choose another name with --out.")
    if models:
        text = pages.of_metamodel(models[0])
    else:
        text = pages.of_run(runs[0]) if len(runs) == 1 else pages.of_runs(runs)
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as partial:
        partial.write_text(text, "utf-8", "replace")
    return path
