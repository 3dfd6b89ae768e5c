"""A run's folder: the SQLite log, the training states still in play, the prior and the model."""

from __future__ import annotations

import gc
import json
import sqlite3
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from autogan import Checkpoint
from autogan.files import StrPath, replacing
from autogan.model import MODEL_FILE
from neuroevo.jobs import Evaluation

APPLICATION_ID, VERSION = 0x4E45564F, 1

_SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {VERSION};
CREATE TABLE notes (name TEXT PRIMARY KEY, json TEXT NOT NULL);
CREATE TABLE search (id INTEGER PRIMARY KEY, json TEXT NOT NULL);
CREATE TABLE final (seed INTEGER PRIMARY KEY, json TEXT NOT NULL);
"""
_LOCK = ".lock"
_ADVICE = {
    **dict.fromkeys((sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR), "Free some space, and try again."),
    **dict.fromkeys((sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN), "Check its permissions."),
    sqlite3.SQLITE_BUSY: "Close the program that has it open.",
}
_MANY_OBJECTS = 100_000
_LINES = msgspec.json.Decoder(Evaluation)

T = TypeVar("T")


@contextmanager
def _no_collection() -> Iterator[None]:
    """Looking for cycles among a long log's objects would take twice as long as making them."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if gc.get_count()[0] > _MANY_OBJECTS and not gc.get_freeze_count():
            gc.freeze()  # Ages them at once, or the next collections would look at them all.
            gc.unfreeze()
        if enabled:
            gc.enable()


def _key(evaluation: Evaluation) -> int:
    """Finalists are numbered after the search, which may yet grow, so their seeds name them."""
    return evaluation.seed if evaluation.phase == "final" else evaluation.id


def _table(evaluation: Evaluation) -> str:
    return "final" if evaluation.phase == "final" else "search"


def _as_json(evaluation: Evaluation) -> str:
    return json.dumps(evaluation.to_dict())


def _renumbered(evaluation: Evaluation, number: int) -> Evaluation:
    networks = {r: number if n == evaluation.id else n for r, n in evaluation.networks.items()}
    return replace(evaluation, id=number, networks=networks)


class Store:
    """Anyone may read a run at any time. Only the holder of `claim` writes."""

    def __init__(self, folder: StrPath) -> None:
        self.folder = Path(folder)
        self.log_path = self.folder / "log.sqlite"
        self.model_path = self.folder / MODEL_FILE
        self.prior_path = self.folder / "starting-prior.json"
        self._states = self.folder / "states"

    @property
    def exists(self) -> bool:
        return self.log_path.is_file()

    @contextmanager
    def claim(self) -> Iterator[None]:
        """Become the run's one writer. A folder that holds anything else is left alone."""
        from filelock import FileLock, Timeout

        if self.folder.exists() and not self.exists:
            entries = self.folder.iterdir() if self.folder.is_dir() else [self.folder]
            if any(not entry.name.startswith((_LOCK, ".partial-")) for entry in entries):
                raise ValueError(f"{self.folder} exists and is not a run. Choose another folder.")
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.folder / _LOCK).acquire(blocking=False)
        except Timeout:
            raise ValueError(
                f"Another search is running in {self.folder}. Wait, or choose another folder."
            ) from None
        with lock:
            for leftover in self.folder.glob("**/.partial-*"):  # Of a search that was killed.
                leftover.unlink()
            yield

    def create(self, notes: Mapping[str, Any]) -> None:
        with replacing(self.log_path) as partial, closing(sqlite3.connect(":memory:")) as db:
            db.executescript(_SCHEMA)
            rows = [(name, msgspec.json.encode(value).decode()) for name, value in notes.items()]
            db.executemany("INSERT INTO notes VALUES (?, ?)", rows)
            db.commit()
            partial.write_bytes(db.serialize())

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        if not self.exists:
            raise ValueError(f"{self.folder} is not a run. Give a folder that a search has made.")
        try:
            with closing(sqlite3.connect(self.log_path, timeout=60)) as db, db:
                if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
                    raise ValueError(f"{self.log_path} is not a search's log. Give another folder.")
                if db.execute("PRAGMA user_version").fetchone()[0] > VERSION:
                    raise ValueError(f"{self.folder} has a newer format. Upgrade neuroevo-gan.")
                yield db
        except sqlite3.Error as error:
            code = getattr(error, "sqlite_errorcode", 0) & 255
            advice = _ADVICE.get(code, "Restore it from a copy.")
            raise OSError(f"Cannot use {self.log_path}: {error}. {advice}") from error
        except (msgspec.DecodeError, TypeError) as error:
            raise OSError(
                f"{self.log_path} is damaged ({error}). Restore it from a copy."
            ) from error

    def note(self, name: str) -> Any:
        with self._transaction() as db:
            row = db.execute("SELECT json FROM notes WHERE name = ?", (name,)).fetchone()
            return None if row is None else msgspec.json.decode(row[0])

    def set_note(self, name: str, value: Any) -> None:
        with self._transaction() as db:
            db.execute(
                "REPLACE INTO notes VALUES (?, ?)", (name, msgspec.json.encode(value).decode())
            )

    def _lines(self, table: str) -> list[Evaluation]:
        with self._transaction() as db, _no_collection():
            rows = db.execute(f"SELECT json FROM {table}").fetchall()
            return [_LINES.decode(text) for (text,) in rows]

    def _in_order(self, read: Callable[[str], T], convert: Callable[[Evaluation], T]) -> list[T]:
        """The search up to its first unfinished job, then the finalists, numbered on from it."""
        finalists = self.finalists()
        with self._transaction() as db, _no_collection():
            rows = db.execute("SELECT id, json FROM search ORDER BY id").fetchall()
            lines = [read(text) for place, (number, text) in enumerate(rows) if number == place]
        return lines + [convert(_renumbered(e, n)) for n, e in enumerate(finalists, len(lines))]

    def log(self) -> list[Evaluation]:
        return self._in_order(_LINES.decode, lambda evaluation: evaluation)

    def json_lines(self) -> list[str]:
        return self._in_order(str, _as_json)

    def results(self) -> dict[int, Evaluation]:
        """The search's results by id, with any that finished ahead of an unfinished one."""
        return {evaluation.id: evaluation for evaluation in self._lines("search")}

    def finalists(self) -> list[Evaluation]:
        return sorted(self._lines("final"), key=lambda e: (e.parents, e.operator))

    def add(self, evaluation: Evaluation, checkpoint: Checkpoint | None) -> None:
        """The state is written first, so a logged result never lacks it."""
        if checkpoint is not None:
            self._states.mkdir(exist_ok=True)
            checkpoint.save(self._state_path(evaluation))
        row = (_key(evaluation), _as_json(evaluation))
        with self._transaction() as db:
            db.execute(f"REPLACE INTO {_table(evaluation)} VALUES (?, ?)", row)

    def clear(self) -> None:
        with self._transaction() as db:
            db.execute("DELETE FROM search")

    def drop_finalists(self, finalists: Collection[Evaluation]) -> None:
        with self._transaction() as db:
            db.executemany("DELETE FROM final WHERE seed = ?", [(e.seed,) for e in finalists])
        for finalist in finalists:
            self._state_path(finalist).unlink(missing_ok=True)

    def _state_path(self, evaluation: Evaluation) -> Path:
        return self._states / f"{_table(evaluation)}-{_key(evaluation)}.safetensors"

    def state(self, evaluation: Evaluation) -> Checkpoint:
        if not (path := self._state_path(evaluation)).exists():
            raise ValueError(f"The run lacks {path}. Restore it, or search in another folder.")
        return Checkpoint.load(path)

    def keep_states(self, ids: Collection[int]) -> None:
        """Delete the search's states, but for those ids."""
        for path in self._states.glob("search-*.safetensors"):
            if int(path.stem.removeprefix("search-")) not in ids:
                path.unlink()
