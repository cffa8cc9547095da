"""The run folder. Each file appears whole or not at all, so a run can be read or killed at any moment.

run.json            the format version, the problem's description and the settings
trials/ID.json      one trial
programs/HASH.py    source, shared by the trials of a family
outputs/ID.SPLIT    a trial's output and fitted state for each instance, in the wire format
pictures/           what the report draws for each trial
report.html         written at the end, from the rest
llm.jsonl           each request to an LLM and its reply
"""

import contextlib
import dataclasses
import json
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Self

from filelock import FileLock, Timeout
from pydantic import TypeAdapter

from mathmo import wire
from mathmo.errors import InputError, Stopped
from mathmo.objective import Objective, Rule
from mathmo.problem import Instance, Problem
from mathmo.registry import Recipe
from mathmo.settings import Settings
from mathmo.structure import Picture
from mathmo.trial import Evaluation, Trial

FORMAT = 1
Split = Literal["search", "test"]


@dataclass(frozen=True)
class InstanceRecord:
    name: str
    fingerprint: str
    optimum: float | None


@dataclass(frozen=True)
class ProblemRecord:
    """What a run keeps of its problem: enough to read the run, and none of the data."""

    name: str
    description: str
    kind: str
    contract: str
    objectives: list[Objective]
    rule: Rule
    also: dict[str, Rule]
    shown: list[str]
    packages: list[str]
    search: list[InstanceRecord]
    test: list[InstanceRecord]
    context: dict[str, Any]
    notes: list[str]

    @classmethod
    def of(cls, problem: Problem) -> Self:
        def records(instances: Iterable[Instance]) -> list[InstanceRecord]:
            return [InstanceRecord(each.name, each.fingerprint, each.optimum) for each in instances]

        kind = problem.kind
        return cls(
            name=problem.name,
            description=problem.description,
            kind=kind.name,
            contract=kind.contract,
            objectives=list(kind.objectives),
            rule=kind.recommendation,
            also=dict(kind.also),
            shown=list(kind.shown),
            packages=sorted(problem.allowed),
            search=records(problem.search),
            test=records(problem.test),
            context=wire.plain(dict(problem.context)),
            notes=list(problem.notes),
        )

    @property
    def question(self) -> str:
        """The description's first sentence. The rest is detail for an LLM."""
        return re.split(r"(?<=\.) (?=[A-Z])", self.description)[0]

    @property
    def identity(self) -> list[Any]:
        """What must not change for old and new scores to be comparable."""
        objectives = [(objective.name, objective.direction) for objective in self.objectives]
        return [self.kind, objectives, [[each.fingerprint for each in split] for split in (self.search, self.test)]]


@dataclass(frozen=True)
class Header:
    problem: ProblemRecord
    recipe: Recipe | None
    settings: Settings
    versions: dict[str, str]
    finished: bool = False
    warnings: list[str] = field(default_factory=list)
    preferences: list[tuple[str, str]] = field(default_factory=list)
    """The user's choices on the subjective criterion, as (better, worse)."""
    references: list[str] = field(default_factory=list)
    """The source of the models that an LLM judge compares with."""
    format: int = FORMAT


HEADER, TRIAL, PICTURES = TypeAdapter(Header), TypeAdapter(Trial), TypeAdapter(list[Picture])


class Store:
    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)

    @classmethod
    def create(cls, folder: str | Path | None, header: Header) -> Self:
        """A new run. Without a folder it goes in the first free `runs/NAME-N`."""
        try:
            store = cls(folder or _free_folder(Path("runs"), slug(header.problem.name)))
            store.folder.mkdir(parents=True, exist_ok=True)
            if any(store.folder.iterdir()):
                raise FileExistsError
            (store.folder / "trials").mkdir()  # of two commands that race here, one fails
        except FileExistsError:
            raise InputError(f"{folder} already exists. Choose another folder, or resume the run in it.") from None
        except OSError as error:
            raise InputError(f"Cannot make the run folder {error.filename}: {error.strerror}.") from None
        store.save_header(header)
        return store

    @contextlib.contextmanager
    def writing(self) -> Iterator[None]:
        """Be the only writer. The system drops the lock of a process that is killed."""
        try:
            lock = FileLock(self.folder / "lock", timeout=0).acquire()
        except Timeout:
            raise InputError(f"Another command is writing to {self.folder}. Wait for it to end.") from None
        except OSError as error:
            raise InputError(f"Cannot write to {self.folder}: {error.strerror}.") from None
        with lock:
            yield

    def header(self) -> Header:
        try:
            stored = json.loads((self.folder / "run.json").read_bytes())
            newer = stored["format"] > FORMAT
            header = None if newer else HEADER.validate_python(stored)
        except OSError as error:
            raise InputError(f"{self.folder} is not a run folder: cannot read run.json ({error.strerror}).") from None
        except (ValueError, KeyError, TypeError, RecursionError):
            raise InputError(f"{self.folder / 'run.json'} is damaged.") from None
        if header is None:
            raise InputError(f"{self.folder} has format {stored['format']}, from a newer mathmo. Upgrade to open it.")
        settings = header.settings.model_copy(update={"unconfined": False, "scheduler": None})
        return dataclasses.replace(header, settings=settings)

    def save_header(self, header: Header) -> None:
        self._write("run.json", [HEADER.dump_json(header, indent=1)])

    def trials(self, objectives: set[str]) -> tuple[list[Trial], list[Path]]:
        """The trials in order, and the files of those that cannot be read."""
        trials, damaged, sources = [], [], dict[str, str]()
        for file in (self.folder / "trials").glob("*.json"):
            try:
                stored = json.loads(file.read_bytes())
                digest = slug(stored["program"]["source"])
                if digest not in sources:
                    sources[digest] = (self.folder / "programs" / f"{digest}.py").read_bytes().decode()
                stored["program"]["source"] = sources[digest]
                trial = TRIAL.validate_python(stored)
                if trial.program.digest != digest or trial.id != file.stem:
                    raise ValueError("not what was scored")
                if trial.ok and not trial.scores.keys() >= objectives:
                    raise ValueError("a score is missing")
                trials.append(trial)
            except (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError):
                damaged.append(file)
        return sorted(trials, key=lambda trial: (trial.elapsed, trial.id)), sorted(damaged)

    def save(self, trial: Trial, split: Split, evaluation: Evaluation) -> None:
        """The trial's own file goes last, so all that it points to is there."""
        program = trial.program
        self._write(f"programs/{program.digest}.py", [program.source.encode()])
        if evaluation.outputs:
            self._write(f"outputs/{trial.id}.{split}", wire.encode([evaluation.outputs, evaluation.fitted]))
        if evaluation.pictures:
            pictures = wire.plain([dataclasses.asdict(picture) for picture in evaluation.pictures])
            self._write(f"pictures/{trial.id}.{split}.json", [json.dumps(pictures, separators=(",", ":")).encode()])
        stored = dataclasses.replace(trial, program=dataclasses.replace(program, source=program.digest))
        self._write(f"trials/{trial.id}.json", [TRIAL.dump_json(stored)])

    def outputs(self, trial: Trial, split: Split) -> tuple[list[Any], list[Any]]:
        """The outputs and the fitted states."""
        file = self.folder / "outputs" / f"{trial.id}.{split}"
        try:
            outputs, fitted = wire.decode(bytearray(file.read_bytes()))
        except (OSError, ValueError, TypeError):
            raise InputError(f"{file} is missing or damaged.") from None
        return outputs, fitted

    def pictures(self, trial: Trial) -> list[Picture]:
        """Of the sealed test, if the trial has taken it."""
        split = "test" if trial.test_scores else "search"
        try:
            return PICTURES.validate_json((self.folder / "pictures" / f"{trial.id}.{split}.json").read_bytes())
        except (OSError, ValueError):
            return []

    def exchanges(self) -> Iterator[dict[str, Any]]:
        """The log of requests to an LLM, less any line that was cut short."""
        with contextlib.suppress(FileNotFoundError), (self.folder / "llm.jsonl").open("rb") as log:
            for line in log:
                with contextlib.suppress(ValueError):
                    yield json.loads(line)

    def log(self, exchange: dict[str, Any]) -> None:
        with self._disk(), (self.folder / "llm.jsonl").open("a+b") as log:
            log.seek(max(log.tell() - 1, 0))
            log.write(b"\n" * (log.read(1) not in b"\n") + json.dumps(exchange).encode() + b"\n")
            log.flush()
            os.fsync(log.fileno())

    def save_report(self, page: str) -> Path:
        self._write("report.html", [page.encode(errors="replace")])
        return self.folder / "report.html"

    def discard(self) -> None:
        """Undo `create`, for a run that never began."""
        for name in ("run.json", "lock", "llm.jsonl", "report.html"):
            (self.folder / name).unlink(missing_ok=True)
        with contextlib.suppress(OSError):
            (self.folder / "trials").rmdir()
            self.folder.rmdir()

    def _write(self, name: str, parts: wire.Parts) -> None:
        with self._disk():
            (self.folder / name).parent.mkdir(exist_ok=True)
            write_whole(self.folder / name, parts)

    @contextlib.contextmanager
    def _disk(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise Stopped(f"Cannot write to {self.folder}: {error.strerror}.") from None


def write_whole(file: Path, parts: wire.Parts) -> None:
    """Replace `file` in one step, or leave it as it was."""
    draft = file.with_name(f".{file.name}.{os.getpid()}.part")
    try:
        with draft.open("wb") as stream:
            stream.writelines(parts)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def slug(text: str) -> str:
    """`text` made safe as a file name and as a word in a command."""
    return re.sub(r"[^a-z0-9]+", "-", text.lower())[:40].strip("-") or "model"


def _free_folder(parent: Path, name: str) -> Path:
    number = 0
    while True:
        number += 1
        with contextlib.suppress(FileExistsError):
            (parent / f"{name}-{number}").mkdir(parents=True)
            return parent / f"{name}-{number}"
