"""Pretrain the backbone on generated expressions. Repeat the command to resume from the last checkpoint."""

import argparse
import os
from importlib.util import find_spec
from pathlib import Path

from mathmo_tpsr.transformer import HEADS, SHIPPED_WEIGHTS


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        "python -m mathmo_tpsr.train", description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("folder", type=Path, help="where checkpoint.pt and weights.npz go")
    parser.add_argument("--start", default="shipped", help="'shipped', 'nothing' or a weights file")
    parser.add_argument("--steps", type=int, default=20_000, help="batches in the whole run")
    parser.add_argument("--batch", type=int, default=1024, help="examples in a batch")
    parser.add_argument("--uses", type=int, default=1, help="steps that train on each batch; raise it if the GPU idles")
    parser.add_argument("--rate", type=float, help="peak learning rate; if unset, 0.0025 from nothing, else 0.0005")
    parser.add_argument("--width", type=int, default=256, help="of a network that starts from nothing")
    parser.add_argument("--layers", type=int, default=4, help="of a network that starts from nothing")
    parser.add_argument("--every", type=int, default=500, help="steps between checkpoints")
    parser.add_argument("--workers", type=int, default=(os.cpu_count() or 1) - 1, help="processes that make examples")
    parser.add_argument("--seed", type=int, default=0, help="of the examples and of random weights")
    parser.add_argument("--compile", action="store_true", help="use torch.compile, which needs a C compiler")
    options = parser.parse_args(arguments)

    start = {"shipped": str(SHIPPED_WEIGHTS), "nothing": None}.get(options.start, options.start)
    rate = (0.0005 if start else 0.0025) if options.rate is None else options.rate
    if min(options.steps, options.batch, options.uses, options.width, options.layers, options.every, rate) <= 0:
        parser.error("--steps, --batch, --uses, --rate, --width, --layers and --every must be positive.")
    if options.width % HEADS:
        parser.error(f"--width must be a multiple of {HEADS}.")
    if not find_spec("torch"):
        parser.error("Training needs torch: pip install 'mathmo[train]'")

    from mathmo_tpsr.train.loop import Recipe, Trainer

    recipe = Recipe(
        start, options.width, options.layers, options.steps, options.batch, rate, options.seed, options.uses
    )
    try:
        trainer = Trainer(options.folder, recipe, options.compile)
    except (OSError, ValueError) as error:
        parser.error(str(error))
    for step, loss in trainer.run(options.every, options.workers):
        print(f"step {step} of {recipe.steps} on {trainer.device}: validation loss {loss:.4f}", flush=True)


if __name__ == "__main__":
    main()
