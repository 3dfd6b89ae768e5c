"""Carrying out a plan in a run's folder, from the split of the data to the test figures."""

import re
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

import metamodel
from autogan import PRESETS, Genome, Model, Reference, Task
from autogan.batches import with_labels
from autogan.engines.compiled import CompiledEngine
from autogan.files import StrPath
from autogan.model import check_whole
from autogan.oracles import OracleSource, make_oracle
from neuroevo.assessment import assess
from neuroevo.budget import Budget
from neuroevo.data import Dataset
from neuroevo.data.dataset import MAX_VALUES, too_many_values
from neuroevo.finals import Finals
from neuroevo.jobs import Evaluation
from neuroevo.loop import Loop
from neuroevo.plan import Plan, differences
from neuroevo.preview import make_preview
from neuroevo.prior import Prior
from neuroevo.progress import Progress
from neuroevo.run import Run
from neuroevo.sequence import DATA, TEST, stream, stream_seed
from neuroevo.space import Space, SpaceSource, builtin_spaces
from neuroevo.store import Store
from neuroevo.summary import describe_columns
from neuroevo.threads import one_blas_thread
from neuroevo.workers import Placement

_JUDGED_BY_D = 256


def prepare(
    dataset: Dataset, scaling: str, oracle: OracleSource, seed: int
) -> tuple[Task, Reference]:
    """Split and encode the data, and build the oracle on the validation part. The reference that
    comes back is the test part."""
    check_whole("The seed", seed, 0)
    split = dataset.split(stream(seed, DATA))
    validation, test = dataset.references(split)
    judge, encoder = make_oracle(oracle, validation), dataset.encoder(split.train, scaling)
    width = sum(span.size for span in encoder.spans)
    if width * len(split.train.rows) > MAX_VALUES:
        raise too_many_values(
            f"{dataset.name}, with a value per category,", width * len(dataset.rows)
        )
    task = Task.of(*split.train, encoder, judge, stream_seed(seed, DATA, 1), dataset.form.image)
    few = validation.at_most(_JUDGED_BY_D)
    encoded = encoder.encode(few.rows, stream(seed, DATA, 2), few.labels)
    return replace(task, held_out=with_labels(encoded, few.labels, task.data.layout.classes)), test


def store_for(out: StrPath | None, dataset: Dataset, suffix: str = "") -> Store:
    """By default, named after a file's stem, a built-in name, or part of an array's fingerprint."""
    if out is not None:
        return Store(out)
    name = f"data-{dataset.fingerprint[:8]}" if dataset.name == "data" else Path(dataset.name).stem
    return Store(Path("runs", re.sub(r"[^\w.-]", "-", name) + suffix))


def space_for(source: SpaceSource, store: Store) -> Space:
    """A run goes on with the built-in spaces as they were when it began."""
    return Space.load(source, store.note("builtin_spaces") if store.exists else None)


def _stored_settings(store: Store) -> dict[str, Any]:
    """With any gene or setting that is newer than the run."""
    settings = store.note("settings")
    start = settings["start"] and Genome.from_dict(settings["start"]).to_dict()
    return dict(settings, space=Space.load(settings["space"]).to_dict(), start=start)


def _open(store: Store, plan: Plan, test: Reference) -> Plan:
    """Start the run or check that it is this one. A shipped prior may have changed since."""
    settings, prior, source = plan.settings(), plan.prior, plan.dataset.path
    if not store.exists:
        data = {"name": plan.dataset.name, "source": source and str(source.resolve())}
        copies = {"preview": make_preview(plan.dataset, test), "builtin_spaces": builtin_spaces()}
        store.create({"settings": settings, **data, **copies})
    elif changes := list(differences(_stored_settings(store), settings)):
        kept = f" (its prior is kept in {store.prior_path})" if store.prior_path.exists() else ""
        raise ValueError(
            f"{store.folder} holds another run: {'; '.join(changes[:3])}. Choose another folder "
            f"with --out, or repeat that run's settings{kept if 'prior' in changes[0] else ''}."
        )
    if prior is not None and not store.prior_path.exists():
        prior.model.save(store.prior_path)
    elif prior is not None and prior.is_builtin:
        return replace(plan, prior=Prior(metamodel.load(store.prior_path), plan.space))
    return plan


def _compile(task: Task, genome: Genome) -> None:
    """Fill Numba's cache once here, or every worker would compile the same kernels."""
    engine = CompiledEngine(genome, task.data, task.start(genome, 0).gan)
    engine.advance(0)
    engine.generate(np.empty((0, genome.latent_size + task.data.layout.classes), np.float32))


def _announce(dataset: Dataset, test: Reference, description: str, place: str) -> None:
    shape = len(dataset.form.columns or ()) or " × ".join(map(str, dataset.form.shape))
    size = f"images of {shape}" if dataset.is_images else f"{shape} columns"
    classes = f", {len(dataset.form.classes)} classes" if dataset.form.classes else ""
    rows = f"{len(test.known[0])} + {len(test.rows)} + {len(test.rows)}"
    print(
        f"{dataset.name}: {size}{classes}, {rows} to train, validate and test",
        *describe_columns(dataset.form),
        description,
        place,
        sep="\n",
        file=sys.stderr,
    )


def execute(
    plan: Plan, budget: Budget, store: Store, placement: Placement, description: str | None
) -> Run:
    """`description` names the plan's choices for the user; with None, nothing is printed."""
    dataset, settings = plan.dataset, plan.space.settings
    with one_blas_thread():
        task, test = prepare(dataset, settings.scaling, plan.oracle, plan.seed)
        task = replace(task, e_gan=plan.e_gan)

        def deliver(best: Evaluation) -> None:
            weights = store.state(best).snapshot
            assert weights is not None
            store.set_note("figures", None)
            Model.of(best.genome, weights, task.encoder, dataset.form).save(store.model_path)

        most = settings.window if plan.strategy else 1
        with placement.open(task, plan.convolves, most) as workers, store.claim():
            sequence = _open(store, plan, test).sequence()
            if description is not None:
                _announce(dataset, test, description, f"{workers}, writing to {store.folder}")
            _compile(task, PRESETS["arrays"])
            finals = Finals(plan.schedule.times(settings.longer), plan.seed, plan.space)
            with Progress(budget, verbose=description is not None) as progress:
                loop = Loop(store, budget, workers, progress, deliver, finals)
                loop.search(sequence)
                if budget.finalists:
                    loop.finish()

            run = Run(store.folder)
            if not store.model_path.exists():
                raise _nothing_found(run)
            tester, rng = make_oracle(plan.oracle, test), stream(plan.seed, TEST)
            store.set_note("figures", assess(run.model, dataset, test, tester, rng))
    return run


def _nothing_found(run: Run) -> ValueError:
    if run.log and run.log[0].error:
        return ValueError(f"No candidate was scored; the first failed with {run.log[0].error}")
    return ValueError("Every training diverged. Lower the learning rates, or try more candidates.")
