"""Everything that was done to a project, in order. Its present state is a replay of this.

No change is ever rewritten. Undo only marks one as not in force, so nothing needs an inverse.
"""

import sqlite3
from bisect import insort
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Self

from crowdstudio.project.storage import blobs


class Kind(StrEnum):
    IMPORT = "import"
    ANSWERS = "answers"
    EXCLUDE = "exclude"
    DECIDE = "decide"
    FLAG = "flag"
    LABEL = "label"
    DEFINE = "define"
    EXCLUSIVE = "exclusive"

    @property
    def alters_fits(self) -> bool:
        return self not in (Kind.FLAG, Kind.DEFINE)


@dataclass(frozen=True, eq=False)
class Change:
    """One step of a project's history."""

    id: int
    kind: Kind
    time: float  # Unix seconds
    details: Mapping[str, Any]  # "text", "who", and what its kind needs
    arrays: blobs.Arrays = field(default_factory=dict, repr=False)

    @property
    def text(self) -> str:
        """What was done, in words that can follow "Undo"."""
        return self.details["text"]

    @property
    def who(self) -> str:
        return self.details["who"]

    @property
    def items(self) -> tuple[str, ...]:
        """The items that were decided, flagged, or given a single answer."""
        groups = self.details.get("groups", [self.details])
        return tuple(item for group in groups for item in group.get("items", ()))


@dataclass(frozen=True)
class History:
    """Methods that change it write to an open transaction, and return the history after that."""

    done: tuple[Change, ...] = ()
    undone: tuple[Change, ...] = ()  # the next to redo comes last

    @classmethod
    def read(cls, connection: sqlite3.Connection) -> Self:
        changes: dict[str, list[Change]] = {"done": [], "undone": []}
        for number, kind, status, time, text, checksum, blob in connection.execute(
            "SELECT * FROM changes WHERE status != 'dropped' ORDER BY id"
        ):
            arrays = {} if blob is None else blobs.read(connection, blob)
            details = blobs.from_checked_json(text, checksum)
            changes[status].append(Change(number, Kind(kind), time, details, arrays))
        return cls(tuple(changes["done"]), tuple(reversed(changes["undone"])))

    def of(self, *kinds: Kind) -> tuple[Change, ...]:
        return tuple(change for change in self.done if change.kind in kinds)

    @property
    def to_undo(self) -> Change | None:
        """Imports are passed over: they bring items and features, which stay."""
        return next((each for each in reversed(self.done) if each.kind != Kind.IMPORT), None)

    @property
    def to_redo(self) -> Change | None:
        return self.undone[-1] if self.undone else None

    def adding(self, connection: sqlite3.Connection, change: Change, blob: int | None) -> Self:
        for abandoned in self.undone:
            _mark(connection, abandoned, "dropped")
        connection.execute(
            "INSERT INTO changes VALUES (?, ?, 'done', ?, ?, ?, ?)",
            (change.id, change.kind.value, change.time, *blobs.checked_json(change.details), blob),
        )
        return type(self)((*self.done, change))

    def undoing(self, connection: sqlite3.Connection, change: Change) -> Self:
        _mark(connection, change, "undone")
        done = tuple(other for other in self.done if other is not change)
        return type(self)(done, (*self.undone, change))

    def redoing(self, connection: sqlite3.Connection, change: Change) -> Self:
        _mark(connection, change, "done")
        done = list(self.done)
        insort(done, change, key=lambda each: each.id)
        return type(self)(tuple(done), self.undone[:-1])


def next_id(connection: sqlite3.Connection) -> int:
    return int(connection.execute("SELECT coalesce(max(id), 0) + 1 FROM changes").fetchone()[0])


def _mark(connection: sqlite3.Connection, change: Change, status: str) -> None:
    connection.execute("UPDATE changes SET status = ? WHERE id = ?", (status, change.id))
