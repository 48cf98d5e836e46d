"""A run's folder, and the checkpoint from which it resumes."""

import dataclasses
import itertools
import json
import math
import re
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor

from domino_env._util.files import PathLike, claim, read_bytes, write_atomically
from domino_env._util.parsing import decode, parse
from domino_env._util.validation import check_format, fields_of, listed, located, real, whole
from domino_env._util.version import __version__
from domino_env.bots.loading import BOT_FILE_NAME, ONNX_FILE_NAME
from domino_env.errors import DominoError, InvalidConfig
from domino_env.learn.config import TrainingConfig, name_of_network

FORMAT = 1  # of the rows of figures
CHECKPOINT_FORMAT = 3  # 1 did not count episodes, and 2 had no stages
_NOTHING = "none"  # a file must hold some tensor
_SNAPSHOT = r"update-([0-9]+)\.(?:safetensors|onnx)"
_COUNTS = "format", "update", "decisions", "episodes"
Metrics = dict[str, float]


class Stopped(KeyboardInterrupt):
    """Ctrl-C, after the run was saved as it stood."""


@dataclass(frozen=True)
class Stage:
    """A run's start, or a resumption after so many `updates`.

    Runs that were stored before stages were kept have one, without `version` and `learners`.
    """

    config: TrainingConfig
    updates: int = 0
    version: str | None = None
    learners: int | None = None


@dataclass
class Checkpoint:
    """Everything that a run needs to go on. `tensors` is empty before it has begun."""

    config: TrainingConfig
    seconds: float = 0.0
    updates: int = 0
    decisions: int = 0
    episodes: int = 0
    history: list[Metrics] = field(default_factory=list)
    tensors: Mapping[str, Tensor] = field(default_factory=dict)
    stages: list[Stage] = field(default_factory=list)

    @property
    def progress(self) -> float:
        """The share of the run that is done."""
        config = self.config
        return (
            self.updates / config.updates if config.updates else self.seconds / config.minutes / 60
        )

    def begin_stage(self, learners: int) -> None:
        """Note what runs from here on. A stage that saved no update is forgotten."""
        self.stages = [stage for stage in self.stages if stage.updates < self.updates]
        self.stages.append(Stage(self.config, self.updates, __version__, learners))

    def account(self) -> dict[str, Any]:
        """The config that the run began with, and under `stages` what was really run."""
        stages, rows = self.stages or [Stage(self.config)], []
        first = before = stages[0].config.to_dict()
        ends = [*(stage.updates for stage in stages[1:]), self.updates]
        for stage, end in zip(stages, ends, strict=True):
            now = stage.config.to_dict()
            changes, before = {name: now[name] for name in now if now[name] != before[name]}, now
            ran = {"learners": stage.learners, "tables": stage.config.tables_played}
            done = {"after_update": stage.updates, "updates": end - stage.updates}
            rows.append({"version": stage.version, **done, **ran, "changes": changes})
        return first | {"stages": rows}

    def to_bytes(self) -> bytes:
        """The checkpoint as safetensors, with all but the tensors as JSON in the metadata."""
        fields = vars(self) | {"format": CHECKPOINT_FORMAT, "config": self.config.to_dict()}
        fields["stages"] = [vars(each) | {"config": each.config.to_dict()} for each in self.stages]
        metadata = {name: json.dumps(value) for name, value in fields.items() if name != "tensors"}
        copies = {name: tensor.cpu().contiguous().clone() for name, tensor in self.tensors.items()}
        return safetensors.torch.save(copies or {_NOTHING: torch.zeros(0)}, metadata)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Checkpoint":
        """The reverse of `to_bytes`."""
        tensors, metadata = _parse_tensors(data)
        check_format(metadata.get("format"), CHECKPOINT_FORMAT)
        names = ("format", "config", "seconds", "updates", "decisions", "history")
        texts = fields_of(metadata, (*names, "episodes", "stages"), names)
        fields = {name: parse(text) for name, text in texts.items()}
        stages = listed(fields.get("stages", [{"config": fields["config"]}]), "stages", 10**6)
        return cls(
            _read_config(fields["config"]),
            real(fields["seconds"], "seconds"),
            whole(fields["updates"], "updates"),
            whole(fields["decisions"], "decisions"),
            whole(fields.get("episodes", 0), "episodes"),
            [_read_metrics(row) for row in listed(fields["history"], "history", 10**6)],
            {name: tensor for name, tensor in tensors.items() if name != _NOTHING},
            list(map(_read_stage, stages)),
        )

    def fill(self, tensors: Mapping[str, Tensor]) -> None:
        """Copy any saved values into the live `tensors`."""
        if not self.tensors:
            return
        weights = {name for name in self.tensors if name.startswith("weights.")}
        for name in sorted(weights | tensors.keys()):
            saved, live = self.tensors.get(name), tensors.get(name)
            if saved is None or live is None or saved.shape != live.shape:
                raise InvalidConfig(f"the checkpoint does not match its config at {name!r}")
            live.copy_(saved)

    def extend(self, **settings: Any) -> "Checkpoint":
        """The run with new settings. `minutes` and `updates` count on from where it stands."""
        config = self.config.replace(**settings)
        for name in ("games", "seed", "width", "layers", "start_from", "opponents", "partners"):
            if getattr(config, name) != getattr(self.config, name):
                raise InvalidConfig(
                    f"a resumed run cannot change {name}: start a new one with start_from instead"
                )
        if config.features_read != self.config.features_read:
            raise InvalidConfig("a resumed run cannot change features: start a new one")
        if config.version_read != self.config.version_read:
            raise InvalidConfig("a resumed run cannot change observation_version: start a new one")
        before, now = name_of_network(self.config.network), name_of_network(config.network)
        if not _is_same_network(before, now):
            raise InvalidConfig(
                f"a resumed run cannot change network from {before or 'ours'} to {now or 'ours'}: "
                "start a new one"
            )
        if "minutes" in settings:
            config = config.replace(minutes=self.seconds / 60 + config.minutes, updates=0)
        if "updates" in settings:
            config = config.replace(updates=self.updates + whole(settings["updates"], "updates"))
        return dataclasses.replace(self, config=config.checked())


class RunFolder:
    """The files of one run."""

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        self.checkpoint = self.path / "checkpoint.safetensors"
        self.bot = self.path / BOT_FILE_NAME
        self.config = self.path / "config.json"
        self.evaluations = self.path / "metrics.jsonl"
        self.updates = self.path / "updates.jsonl"
        self._snapshots = self.path / "snapshots"

    def latest(self, config: TrainingConfig) -> Path:
        """The bot as it was last saved. A user's own network is kept as ONNX."""
        return self.path / ONNX_FILE_NAME if config.network else self.bot

    def best(self, config: TrainingConfig) -> Path:
        """The bot with the best evaluation."""
        return self.latest(config).with_stem("best")

    def snapshot(self, config: TrainingConfig, update: int) -> Path:
        """The bot that is kept after so many updates."""
        return self._snapshots / f"update-{update:08}{self.latest(config).suffix}"

    def snapshots(self) -> dict[int, Path]:
        """The bots that have been kept, by update and in order."""
        names = (re.fullmatch(_SNAPSHOT, path.name) for path in self._snapshots.glob("update-*"))
        return dict(sorted((int(name[1]), self._snapshots / name[0]) for name in names if name))

    def claim(self, *, new: bool) -> AbstractContextManager[None]:
        """Keep other runs out meanwhile. A `new` run needs it empty, so none is overwritten."""
        advice = "pass --resume to go on with its run, or choose another"
        return claim(self.path, if_used=advice if new else None)

    def read(self) -> Checkpoint:
        """The last checkpoint."""
        with located(f"cannot resume from {self.checkpoint}"):
            return Checkpoint.from_bytes(read_bytes(self.checkpoint, most=None))

    def write(self, checkpoint: Checkpoint) -> None:
        """Save the checkpoint, and then the files that only restate it for people."""
        write_atomically(self.checkpoint, checkpoint.to_bytes())
        config = json.dumps(checkpoint.account(), indent=2)
        write_atomically(self.config, config + "\n")
        write_atomically(self.evaluations, as_lines(checkpoint.history))


def as_stored(row: Metrics) -> Metrics:
    """A row of figures as its file has it."""
    return {"format": FORMAT, **row}


def as_lines(rows: list[Metrics]) -> str:
    """Rows of figures as JSON Lines."""
    return "".join(json.dumps(as_stored(row)) + "\n" for row in rows)


def read_lines(path: Path) -> list[Metrics]:
    """The reverse of `as_lines`. A last row that is half written, by a live run, is left out."""
    with located(path):
        *lines, _ = decode(read_bytes(path, most=None)).split("\n")
        rows = [_read_metrics(parse(line)) for line in lines]
        for row in rows:
            check_format(row.pop("format", None), FORMAT)
    return rows


@contextmanager
def numbered_folder(parent: Path) -> Iterator[Path]:
    """Make the first free `run-N`, which only one of two racing runs can. It goes if left empty."""
    for number in itertools.count(1):
        folder = parent / f"run-{number}"
        try:
            folder.mkdir(parents=True)
            break
        except OSError as error:
            if not (isinstance(error, FileExistsError) and parent.is_dir()):
                raise DominoError(f"cannot make {folder}: {error.strerror}. Give --out") from None
    try:
        yield folder
    finally:
        with suppress(OSError):
            folder.rmdir()


def _parse_tensors(data: bytes) -> tuple[dict[str, Tensor], dict[str, str]]:
    try:
        tensors = safetensors.torch.load(data)
    except (safetensors.SafetensorError, KeyError) as error:
        raise DominoError(f"the file is damaged, cut short or not safetensors ({error})") from None
    header = data[8 : 8 + int.from_bytes(data[:8], "little")]  # `load` leaves out the metadata
    return tensors, json.loads(header).get("__metadata__") or {}


def _is_same_network(before: str, now: str) -> bool:
    """A class that a script defines is in `__main__`, but has another module when imported."""
    (old_module, _, old), (new_module, _, new) = before.partition(":"), now.partition(":")
    return old == new and (old_module == new_module or "__main__" in (old_module, new_module))


def _read_config(fields: Any) -> TrainingConfig:
    config = TrainingConfig.from_dict(fields)
    # A run that was stored without this setting reads version 1, even on random mixes.
    if "observation_version" not in fields and config.version_read > 1:
        return config.replace(observation_version=1)
    return config


def _read_stage(data: object) -> Stage:
    with located("a stage"):
        fields = fields_of(data, [each.name for each in dataclasses.fields(Stage)], ("config",))
        config, updates = _read_config(fields["config"]), whole(fields.get("updates", 0), "updates")
        return Stage(config, updates, fields.get("version"), fields.get("learners"))


def _read_metrics(row: object) -> Metrics:
    if not isinstance(row, dict) or "decisions" not in row:
        raise DominoError("a row of its history is damaged")
    numbers = {name: real(value, name, -math.inf) for name, value in row.items()}
    return numbers | {name: whole(row[name], name) for name in _COUNTS if name in row}
