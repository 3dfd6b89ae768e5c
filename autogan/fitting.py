"""Training a generator and a discriminator of your own, until the oracle stops improving."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from autogan.batches import held_out_count, stratified_order
from autogan.engines.lanes import open_lane
from autogan.genome import Genome, check_gene
from autogan.losses import LOSSES
from autogan.monitor import Latent, Monitor, as_array, draw_latent, first_weights, in_mode, seeded
from autogan.oracles import OracleSource, Reference

_LEAST_TO_SPLIT = 100
_KEEPS_RANGE = re.compile(
    "View|Squeeze|Unsqueeze|Reshape|Select|Slice|Alias|Clone|Permute|Transpose"
    "|Clamp|Mean|AvgPool|AdaptiveAvgPool"
)


def _last_step(output: Tensor) -> str:
    """The name of what set the output's range, as autograd tells it."""
    step = output.grad_fn
    while step is not None and _KEEPS_RANGE.match(step.name()):
        step = step.next_functions[0][0]
    return "" if step is None else step.name()


def _logits(output: Tensor) -> Tensor:
    return output.logit(1e-7) if _last_step(output).startswith("Sigmoid") else output


def _is_fixed(module: nn.Module) -> bool:
    """A graph would silently freeze whatever a user's own code decides in Python."""
    return all(
        type(part).__module__.startswith("torch.nn.")
        and not (part._forward_hooks or part._forward_pre_hooks)
        and getattr(part, "momentum", 0) is not None
        for part in module.modules()
    )


def _hold_out(whole: Reference, seed: int) -> tuple[Reference, Any]:
    """The oracle's reference, and the numbers of the rows to train on."""
    count = len(whole.rows)
    order = stratified_order(whole.labels, count, np.random.default_rng(seed))
    if count < _LEAST_TO_SPLIT:
        return whole, order
    held, kept = np.split(order, [held_out_count(count)])
    reference = replace(whole, rows=whole.rows[held], training=whole.rows[kept])
    if whole.labels is not None:
        reference = replace(
            reference, labels=whole.labels[held], training_labels=whole.labels[kept]
        )
    return reference, kept


def fit(
    generator: nn.Module,
    discriminator: nn.Module,
    real: Any,
    labels: Any = None,
    *,
    latent: Latent,
    oracle: OracleSource = "auto",
    unit: int = 100,
    patience: int | None = 15,
    iterations: int = 100_000,
    loss: str = "standard",
    batch_size: int = 128,
    learning_rate: float = 2e-4,
    optimisers: tuple[torch.optim.Optimizer, torch.optim.Optimizer] | None = None,
    hold_out: bool = True,
    monitors: Sequence[Monitor] = (),
    seed: int = 0,
) -> Monitor:
    """Train both modules where they are, and leave the generator with its best weights.

    With `labels`, each module takes class numbers as a second argument. The discriminator may give
    logits, or end in a sigmoid. Unless `hold_out` is off or there are under 100 samples, 15% are
    kept for the oracle. `optimisers` are G's and D's. Training goes on until all `monitors` have
    stopped too, which changes nothing in the result.
    """
    check_gene(Genome, "loss", loss)
    check_gene(Genome, "batch_size", batch_size)
    whole = Reference.of(as_array(real), as_array(labels))
    array, like, terms = np.asarray(as_array(real)), first_weights(generator), LOSSES[loss]
    reference, kept = _hold_out(whole, seed) if hold_out else (whole, slice(None))
    settings: dict[str, Any] = {"unit": unit, "patience": patience, "iterations": iterations}
    monitor = Monitor(generator, reference, latent=latent, oracle=oracle, seed=seed + 1, **settings)
    data = torch.tensor(array[kept]).to(like)
    classes = [] if whole.labels is None else [torch.tensor(whole.labels[kept]).to(like.device)]
    both = nn.ModuleList([generator, discriminator])
    replay = like.is_cuda and not (optimisers or callable(latent)) and _is_fixed(both)
    if like.is_cuda and not replay:
        warnings.warn(
            "Training eagerly: only torch's own layers, with the default optimisers and noise, are "
            "sure to repeat as a CUDA graph.",
            stacklevel=2,
        )
    g_optimiser, d_optimiser = optimisers or (
        torch.optim.Adam(module.parameters(), learning_rate, (0.5, 0.999), capturable=replay)
        for module in both
    )
    reach = float(np.abs(whole.rows).max())
    g_weights = [weights for weights in generator.parameters() if weights.requires_grad]

    def iterate() -> None:
        picks = torch.randint(len(data), (batch_size,), device=like.device)
        given = [values[picks] for values in classes]
        fake = generator(draw_latent(latent, batch_size, like), *given)
        if reach > 2 and _last_step(fake).startswith(("Tanh", "Sigmoid")):
            raise ValueError(
                f"The generator's output cannot pass 1, but the data reaches {reach:g}. Scale it."
            )
        d_optimiser.zero_grad()
        on_real, on_fake = (_logits(discriminator(x, *given)) for x in (data[picks], fake.detach()))
        (terms.real(on_real).mean() + terms.fake(on_fake).mean()).backward()
        d_optimiser.step()
        for weights in discriminator.parameters() if np.isfinite(terms.clip) else ():
            weights.data.clamp_(-terms.clip, terms.clip)
        g_optimiser.zero_grad()
        terms.generator(_logits(discriminator(fake, *given))).mean().backward(inputs=g_weights)
        g_optimiser.step()

    lane = open_lane(like.device)
    with torch.enable_grad(), seeded(seed, like.device), in_mode(both, True), lane.borrowed():
        iterate()
        repeat = lane.recorded(iterate) if replay else iterate
        while not all([watcher.step() for watcher in (monitor, *monitors)]):  # noqa: C419
            repeat()
    monitor.restore()
    return monitor
