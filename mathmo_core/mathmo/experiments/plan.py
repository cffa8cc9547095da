"""What a benchmark compares, and its folder.

bench.json                   the plan
PROBLEM/STRATEGY-SEED/       a run, without baselines or a sealed test
PROBLEM/baselines/           a run of the baselines and the peers
PROBLEM/judge.json           some models' subjective scores against other reference sets
results.md, results.json     the tables, and the plots beside them
"""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from mathmo.errors import InputError
from mathmo.store import write_whole

BASELINES, JUDGE, SCREENING = "baselines", "judge.json", "screening"
SHARED = {"timeout", "memory", "bounds", "llm", "hint", "frameworks", "candidates", "estimates"}
"""The settings that must not change if old and new runs are to be compared."""


@dataclass(frozen=True)
class Plan:
    problems: list[str]
    strategies: list[str]
    seeds: int
    iterations: int
    settings: dict[str, Any]

    def runs(self) -> list[tuple[str, int]]:
        """Seed by seed, so that no strategy has the machine's quiet hours to itself."""
        return [(strategy, seed) for seed in range(self.seeds) for strategy in self.strategies]

    def save(self, folder: Path) -> None:
        file = folder / "bench.json"
        if file.exists():
            try:
                before = dict(json.loads(file.read_bytes())["settings"])
            except (ValueError, KeyError, TypeError):
                raise InputError(f"{file} is damaged.") from None
            for name in (name for name in self.settings if self.settings[name] != before.get(name)):
                raise InputError(
                    f"{folder} was begun with {name}={before.get(name)!r}. Keep that, or use a new folder."
                )
        save_json(file, asdict(self))


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {folder}: {error.strerror}.") from None
    if not (folder / "bench.json").exists() and any(entry.name != "lock" for entry in folder.iterdir()):
        raise InputError(f"{folder} holds other files and no benchmark. Choose another folder.")


def save_json(file: Path, value: Any) -> None:
    file.parent.mkdir(exist_ok=True)
    write_whole(file, [json.dumps(value, indent=1, default=asdict).encode()])
