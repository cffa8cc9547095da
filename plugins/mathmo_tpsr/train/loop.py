"""The training loop. A step's batch depends only on the seed and the step, so a resumed run repeats an unbroken one."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from mathmo_tpsr.features import describe
from mathmo_tpsr.tokens import MAX_TOKENS, PAD
from mathmo_tpsr.train.generator import draw_example
from mathmo_tpsr.train.network import Network, random_weights
from mathmo_tpsr.transformer import read_weights

VALIDATION_EXAMPLES = 256  # Or a batch, if that is more.
REUSE_GAP = 100  # New batches between two uses of one.


@dataclass(frozen=True)
class Recipe:
    start: str | None  # A weights file, or None for random weights of this width and depth.
    width: int
    layers: int
    steps: int
    batch: int
    rate: float
    seed: int
    uses: int = 1  # Steps that train on each batch.


class Batches(Dataset):
    """Batch 0 is kept for validation."""

    def __init__(self, size: int, seed: int) -> None:
        self.size, self.seed = size, seed

    def __getitem__(self, number: int) -> list[Tensor]:
        # The last number keeps these streams apart from those of the benchmarks' held-out expressions.
        rng = np.random.default_rng([self.seed, number, 1])
        examples = [draw_example(rng) for _ in range(self.size)]
        points, variables = zip(*(describe(example.inputs, example.target) for example in examples), strict=True)
        tokens = np.full((self.size, MAX_TOKENS), PAD)
        for row, example in zip(tokens, examples, strict=True):
            row[: len(example.formula.skeleton)] = example.formula.skeleton
        # The features are already rounded to half precision, so this halves the traffic and loses nothing.
        parts = np.array(points, np.float16), np.array(variables, np.float16), tokens
        return [torch.from_numpy(part) for part in parts]


def _use_one_thread(_worker: int) -> None:
    threadpool_limits(1)


class Trainer:
    """Trains in a folder, from its checkpoint if it has one."""

    def __init__(self, folder: Path, recipe: Recipe, compiled: bool = False) -> None:
        self.folder, self.recipe, self.checkpoint = folder, recipe, folder / "checkpoint.pt"
        self.device = "cuda" if torch.cuda.is_available() else "cpu"
        if recipe.start:
            weights = read_weights(Path(recipe.start))
        else:
            weights = random_weights(recipe.width, recipe.layers, np.random.default_rng(recipe.seed))
        self.network = Network(weights, compiled).to(self.device)
        blocks = [matrix for name, matrix in self.network.named.items() if "." in name]
        others = [matrix for name, matrix in self.network.named.items() if "." not in name]
        self.optimisers = [
            torch.optim.Muon(blocks, weight_decay=0.05, momentum=0.95, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(others, betas=(0.9, 0.95), weight_decay=0.0),
        ]
        self.stateful: list[Network | torch.optim.Optimizer] = [self.network, *self.optimisers]
        self.step = 0
        if self.checkpoint.exists():
            self._resume()

    def run(self, every: int, workers: int) -> Iterator[tuple[int, float]]:
        """Train to the end. Gives the step and the validation loss at the start and after each checkpoint."""
        # Making these examples also compiles the generator, once, before the workers start.
        validation = Batches(max(VALIDATION_EXAMPLES, self.recipe.batch), self.recipe.seed)[0]
        yield self.step, self._validate(validation)
        for batch in self._remaining_batches(workers):
            self._update(batch)
            if self.step % every == 0 or self.step == self.recipe.steps:
                self._save()
                yield self.step, self._validate(validation)

    def _remaining_batches(self, workers: int) -> Iterator[list[Tensor]]:
        """A batch for each step. One that will be used again waits on the device."""
        uses = self.recipe.uses
        numbers = [1 + step // uses + REUSE_GAP * (step % uses) for step in range(self.step, self.recipe.steps)]
        uses_left = Counter(numbers)
        loader = DataLoader(
            Batches(self.recipe.batch, self.recipe.seed),
            batch_size=None,
            sampler=list(uses_left),
            num_workers=workers,
            pin_memory=self.device == "cuda",
            worker_init_fn=_use_one_thread,
        )
        fresh, waiting = iter(loader), {}
        for number in numbers:
            if number not in waiting:
                waiting[number] = [part.to(self.device, non_blocking=True) for part in next(fresh)]
            uses_left[number] -= 1
            yield waiting[number] if uses_left[number] else waiting.pop(number)

    def _loss(self, batch: list[Tensor]) -> Tensor:
        with torch.autocast(self.device, torch.bfloat16, enabled=self.device == "cuda"):
            return self.network.loss(*(part.to(self.device) for part in batch))

    def _validate(self, batch: list[Tensor]) -> float:
        with torch.no_grad(), torch.compiler.set_stance("force_eager"):
            return float(self._loss(batch))

    def _update(self, batch: list[Tensor]) -> None:
        self.network.zero_grad()
        self._loss(batch).backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
        steps = self.recipe.steps
        warm_up, decay = (self.step + 1) / min(200, steps / 10), (steps - self.step) / (0.7 * steps)
        for optimiser in self.optimisers:
            optimiser.param_groups[0]["lr"] = self.recipe.rate * min(1, warm_up, decay)
            optimiser.step()
        self.step += 1

    def _save(self) -> None:
        """Each file is written beside its place and then moved, so an interruption cannot leave half of one."""
        self.folder.mkdir(parents=True, exist_ok=True)
        partial = self.folder / "partial.npz"
        self.network.export(partial)
        partial.replace(self.folder / "weights.npz")
        states = [part.state_dict() for part in self.stateful]
        torch.save({"recipe": asdict(self.recipe), "step": self.step, "states": states}, partial)
        partial.replace(self.checkpoint)

    def _resume(self) -> None:
        saved = torch.load(self.checkpoint, map_location=self.device, weights_only=True)
        if saved["recipe"] != asdict(self.recipe):
            raise ValueError(
                f"{self.folder} holds a run with other options: {saved['recipe']}. Use those, or a new folder."
            )
        for part, state in zip(self.stateful, saved["states"], strict=True):
            part.load_state_dict(state)
        self.step = saved["step"]
