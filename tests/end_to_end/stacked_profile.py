"""Profiles with chosen call stacks."""

from __future__ import annotations

import sqlite3
from pathlib import Path
from typing import NamedTuple

from timelines import LAUNCH, Plan

LIBRARY, USER, OPERATOR, NOTE = range(4)
COLUMNS = {
    "STACK_SETTINGS": "frequency samplesAllThreads",
    "FRAME": "id callerId kind function file line source library address",
    "STACK_SAMPLE": "timestamp weight threadId stackId",
}


class Frame(NamedTuple):
    kind: int
    function: str
    file: str = ""
    line: int = 0
    source: str = ""
    library: str = ""
    address: int = 0


class StackedPlan(Plan):
    """A stack is a list of frames, from the outermost."""

    def __init__(self) -> None:
        super().__init__()
        self.frames: dict[tuple[int, Frame], int] = {}
        self.stacks_of_calls: list[tuple[int, int]] = []
        self.samples: list[tuple[int, ...]] = []

    def stack_id(self, stack: list[Frame]) -> int:
        caller = 0
        for frame in stack:
            caller = self.frames.setdefault((caller, frame), len(self.frames) + 1)
        return caller

    def call_at(
        self, stack: list[Frame], start: int, end: int, function: int = LAUNCH, thread: int = 5
    ) -> int:
        correlation = self.api(start, end, function, thread)
        self.stacks_of_calls.append((self.stack_id(stack), len(self.rows["RUNTIME"])))
        return correlation

    def sample(self, stack: list[Frame], time: int, weight: int) -> None:
        self.samples.append((self.now + time, weight, 5, self.stack_id(stack)))

    def stored(self, value: str | int) -> int:
        if isinstance(value, int):
            return value
        return self.strings.setdefault(value, len(self.strings)) if value else 0

    def save(self, path: Path) -> None:
        rows = {
            "STACK_SETTINGS": [(100, 0)],
            "FRAME": [
                (number, caller, *map(self.stored, frame))
                for (caller, frame), number in self.frames.items()
            ],
            "STACK_SAMPLE": self.samples,
        }
        super().save(path)
        database = sqlite3.connect(path)
        for table, columns in COLUMNS.items():
            name, names = f"GPROF_LITE_{table}", columns.split()
            types = ", ".join(f"{column} INT" for column in names)
            database.execute(f"CREATE TABLE {name}(_id_ INTEGER PRIMARY KEY, {types})")
            database.executemany(
                f"INSERT INTO {name} VALUES (NULL{', ?' * len(names)})", rows[table]
            )
        calls = "CUPTI_ACTIVITY_KIND_RUNTIME"
        database.execute(f"ALTER TABLE {calls} ADD stackId INT DEFAULT 0")
        database.executemany(f"UPDATE {calls} SET stackId = ? WHERE _id_ = ?", self.stacks_of_calls)
        database.commit()
        database.close()
