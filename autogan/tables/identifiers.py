"""Columns that name or describe individuals, and so must not be learnt."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from pandas import Series

MAX_CATEGORIES = 1000
_SOME, _MANY = 12, 50  # Distinct values.

_PERSON = "(user|customer|cust|client|patient|member|employee|student|person|account|session)"
_NUMBER = "(id|no|nr|num|number)"
_PERSONAL = re.compile(rf"\b({_PERSON} ?{_NUMBER}|id {_PERSON}|ssn|mrn|iban|uuid|guid)\b")
_CONTACT = re.compile(
    rf"\b(e ?mail|phone|telephone|tel|mobile|fax|account|card|passport|\w+ {_NUMBER})$"
)
_NAMES = re.compile(rf"(^|\b(first|last|full|given|family|sur|{_PERSON}) ?)(name|address)$")
_KEY = re.compile(r"\b(id|key)$|^id\b")


def _words(name: object) -> str:
    return " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", str(name))).lower()


def is_named_so(name: object, distinct: int, rows: int, may_be_contact: bool) -> bool:
    words = _words(name)
    personal = _PERSONAL.search(words) or (may_be_contact and _CONTACT.search(words))
    if personal and distinct > _SOME:
        return True
    return bool(_KEY.search(words)) and (distinct == rows or distinct > _MANY)


def number_identifies(name: object, present: Series[Any], distinct: int) -> bool:
    """For whole numbers: a telling name, a count of the rows, or long ones that rarely repeat."""
    low, high = int(present.min()), int(present.max())
    if is_named_so(name, distinct, len(present), may_be_contact=low >= 10**6):
        return True
    if distinct <= _SOME or re.search("time|date|year|day", _words(name)):
        return False
    consecutive = high - low + 1 == distinct == len(present) and present.dtype.kind != "f"
    years = 1000 <= low <= high <= 2200
    long = low >= 10**9 and len(str(low)) == len(str(high)) and distinct > 0.9 * len(present)
    return long or (consecutive and (low in (0, 1) or (distinct > _MANY and not years)))


def kind_of_text(name: object, present: Series[Any]) -> str:
    """`categorical`, `identifier` or `text`."""
    counts = present.value_counts()
    counts = counts[counts > 0]
    distinct, rows = len(counts), len(present)
    values = counts.index[:: -(-distinct // (2 * MAX_CATEGORIES))].astype("str")
    spaces = np.asarray(values.str.count(r"\S\s"))
    lone = np.asarray(counts[:: -(-distinct // (2 * MAX_CATEGORIES))] == 1)
    signs = (
        distinct > max(rows / 2, _SOME) or distinct == rows > 1,
        distinct > _MANY and (rows < 5 * distinct or np.mean(values.str.len()) > 60),
        distinct > MAX_CATEGORIES and rows < 20 * distinct,
        (lone & (spaces >= 3)).sum() >= max(5, len(values) / 2),  # Notes among stock phrases.
        values.str.contains(r"\S@\S+\.\w").any(),
        is_named_so(name, distinct, rows, may_be_contact=True),
        distinct > _SOME and _NAMES.search(_words(name)),
    )
    if not any(signs):
        return "categorical"
    return "text" if spaces.mean() >= 2 else "identifier"
