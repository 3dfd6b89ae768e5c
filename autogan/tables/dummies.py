"""Runs of 0/1 columns that are one-hot, folded into a category each so that they stay so."""

import numpy as np

from autogan.encoding import Rows


class Dummies:
    """`groups` lists, for each folded column, the original ones. A row may also have none set."""

    def __init__(self, rows: Rows) -> None:
        self.groups: list[list[int]] = []
        taken = None
        for index, column in enumerate(rows.T):
            binary = bool(((column == 0) | (column == 1)).all())
            if (
                binary
                and taken is not None
                and not (taken & (column == 1)).any()
                and not taken.all()
            ):
                self.groups[-1].append(index)
                taken |= column == 1
            else:
                self.groups.append([index])
                taken = column == 1 if binary and column.any() else None

    def fold(self, rows: Rows) -> Rows:
        return np.column_stack([rows[:, own] @ np.arange(1, len(own) + 1) for own in self.groups])

    def unfold(self, rows: Rows) -> Rows:
        parts = zip(rows.T[:, :, None], self.groups, strict=True)
        return np.hstack(
            [c if len(own) == 1 else c == np.arange(1, len(own) + 1) for c, own in parts],
            dtype=float,
        )
