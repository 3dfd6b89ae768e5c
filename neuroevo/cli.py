"""The command line: a thin layer over the Python functions of the same names."""

import argparse
import errno
import os
import signal
import sys
import time
from collections.abc import Sequence
from typing import Any, NoReturn

import neuroevo

_DATA = (
    "a .csv, .tsv, .parquet, .xlsx, .npy, .npz or IDX file, a folder of images, or gaussians8, "
    "gaussians25, F1..F9, F5:784, digits"
)

# Each option's metavar, type and help. Defaults live in the Python functions.
_OPTIONS: dict[str, tuple[str, type, str]] = {
    "out": ("RUN", str, "the run's folder (default: under runs/, named after the data)"),
    "strategy": ("NAME", str, "evolve (default), coevolve, climb or random"),
    "genome": ("NAME|FILE.json", str, "a file, paper-cgan or paper-cifar (default: by the data)"),
    "space": (
        "NAME|FILE.toml",
        str,
        "mlp, tables, cnn (by the data), paper-mlp, paper-cnn, a file",
    ),
    "prior": ("builtin|none|FILE", str, "what the guide knows at the start (default: builtin)"),
    "oracle": (
        "NAME",
        str,
        "neighbours, tables or images (default: by the data), mmd, fcd, cas-real, cas-syn, cds, "
        "is, fid, fid:FOLDER with Inception's weights, or igd",
    ),
    "target": ("COLUMN", str, "a column of class labels on which to condition"),
    "size": ("N", int, "scale a folder's images to this longer side (default: as they are)"),
    "evaluations": ("N", int, "candidates in all, finalists aside (default: 100 or 300)"),
    "time": ("90s", str, "limit for this invocation, finalists included: 90s, 10m, 2h"),
    "iterations": ("N", int, "train each GAN this long, with no stopping and no racing"),
    "population": ("N", int, "parents, and children per generation (default: the space's)"),
    "selection": ("NAME", str, "truncation, tournament or nsga2 (default: the space's)"),
    "pairing": ("NAME", str, "for coevolve: best, species, random or all (default: the space's)"),
    "e-gan": ("GAMMA", float, "train G as E-GAN does, with this weight on diversity, such as 0.01"),
    "start": ("GENOME.json", str, "the first genome to try"),
    "seed": ("S", int, "default: 0"),
    "window": ("W", int, "jobs under way at once (default: the space's); raise it for many cores"),
    "workers": ("N", int, "cores to use (default: all), or GANs at once on a GPU"),
    "device": ("auto|cpu|cuda", str, "default: auto, which takes any GPU for images or wide data"),
    "scheduler": ("ADDRESS", str, "run on the Dask cluster there, such as tcp://node1:8786"),
}
_TRAIN_ONLY = ("genome", "e-gan")
_SHARED = ("out", "space", "oracle", "target", "size", "time", "iterations", "seed")
_PLACEMENT = ("workers", "device")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {message}. See {self.prog} --help.\n")


def _column_type(text: str) -> tuple[str, str]:
    name, equals, kind = text.rpartition("=")
    if not equals:
        raise argparse.ArgumentTypeError("give a column and its type, as in zip=categorical")
    return name, kind


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="neuroevo", description=neuroevo.__doc__)
    parser.add_argument("--version", action="version", version=neuroevo.__version__)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def command(name: str, text: str) -> argparse.ArgumentParser:
        return commands.add_parser(
            name,
            help=text,
            description=text,
            argument_default=argparse.SUPPRESS,
            allow_abbrev=False,
        )

    search = command("search", "search for the best GAN; run it again to resume or extend")
    train = command("train", "train one GAN until it stops improving")
    search_options = [name for name in _OPTIONS if name not in _TRAIN_ONLY]
    for sub, names in ((search, search_options), (train, (*_TRAIN_ONLY, *_SHARED, *_PLACEMENT))):
        sub.add_argument("data", metavar="DATA", help=_DATA)
        for name in names:
            metavar, kind, text = _OPTIONS[name]
            sub.add_argument(f"--{name}", metavar=metavar, type=kind, help=text)
        sub.add_argument(
            "--type",
            dest="types",
            metavar="COLUMN=TYPE",
            type=_column_type,
            action="append",
            help="continuous, integer, categorical, boolean, date, identifier or text; may repeat",
        )
        sub.add_argument("--exclude", metavar="COLUMN", action="append", help="may repeat")
    search.add_argument("--unguided", action="store_true", help="use no metamodel at all")

    sample = command("sample", "write rows from a run's model, in the data's own units")
    sample.add_argument("run", metavar="RUN")
    sample.add_argument("-n", type=int, required=True, help="how many rows")
    sample.add_argument(
        "--out", metavar="FILE", required=True, help=".csv, .parquet, .npy, .npz or .png"
    )
    sample.add_argument(
        "--label", metavar="L", help="only this class (default: all, in proportion)"
    )
    sample.add_argument("--seed", metavar="S", type=int, help="default: 0")

    command("log", "print every individual as JSON Lines").add_argument("run", metavar="RUN")

    learn = command("learn", "learn a metamodel from past searches, for --prior")
    learn.add_argument("runs", metavar="RUN", nargs="+")
    learn.add_argument("--out", metavar="FILE", required=True, help="the JSON file to write")
    learn.add_argument("--structure", metavar="NAME", help="chow-liu (default) or aracne")

    report = command("report", "write an HTML page on a run, on several, or on a metamodel file")
    report.add_argument("sources", metavar="RUN", nargs="+")
    report.add_argument("--out", metavar="FILE.html", help="default: report.html, in a lone run")
    return parser


def _run(command: str, arguments: dict[str, Any], began: float) -> None:
    if command in ("search", "train"):
        arguments["types"] = dict(arguments.get("types", ()))
        print(getattr(neuroevo, command)(**arguments, began=began).summary())
    elif command == "sample":
        neuroevo.sample(**arguments)
        print(f"Wrote {arguments['n']} samples to {arguments['out']}.")
    elif command == "report":
        print(f"Wrote {neuroevo.report(**arguments)}.")
    elif command == "log":
        sys.stdout.writelines(f"{line}\n" for line in neuroevo.load(arguments["run"]).json_lines())
        sys.stdout.flush()
    else:
        notes, out = neuroevo.learn(**arguments).notes, arguments["out"]
        print(f"Learnt from {notes['individuals']} individuals in {notes['runs']} run(s).")
        print(f"Next: neuroevo search DATA --prior {out}")


def _explain(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "There is not enough memory. Use fewer workers or less data."
    if not isinstance(error, OSError) or not error.strerror:
        return str(error)
    full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    advice = "Free some space, and run the same command again." if full else "Check the path."
    return f"{error.filename or 'Cannot go on'}: {error.strerror}. {advice}"


def main(argv: Sequence[str] | None = None) -> int:
    began = time.time()
    arguments = vars(_parser().parse_args(argv))
    command = arguments.pop("command")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        _run(command, arguments, began)
    except KeyboardInterrupt:
        advice = " Run the same command again to go on." if command in ("search", "train") else ""
        print(f"Stopped.{advice}", file=sys.stderr)
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (ValueError, OSError, MemoryError) as error:
        print("error:", " ".join(_explain(error).split()), file=sys.stderr)
        return 1
    return 0
