"""What a build depends on, besides the resources."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Self

METHODS = ("browsing", "published", "topological")

#: Exact agglomeration needs 8·n² bytes: 5 GB at this size.
PUBLISHED_LIMIT = 25_000

_BROWSING_WEIGHTS = {"title": 0.3, "content": 0.5, "tags": 0.2, "authors": 0.0}
_PRESETS: dict[str, dict[str, Any]] = {
    "browsing": {},
    "published": {"weights": {"title": 0.3, "content": 0.2, "tags": 0.5, "authors": 0.0}, "dossier_threshold": 0.25},
    "topological": {},
}


@dataclass(frozen=True, kw_only=True)
class TreeSettings:
    method: str = "browsing"
    #: By attribute name. Only their ratios matter; an attribute that is not named weighs nothing.
    weights: Mapping[str, float] = field(default_factory=lambda: dict(_BROWSING_WEIGHTS))
    #: How far apart two resources may be and still share a dossier: 0 joins exact copies only.
    dossier_threshold: float = 0.3
    #: Topics whose explanations are more alike than this are one topic.
    theta: float = 0.6
    seed: int = 0

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise ValueError(f"method must be one of {', '.join(METHODS)}, not {self.method!r}.")
        for attribute, weight in self.weights.items():
            if not 0 <= weight < math.inf:
                raise ValueError(f"The weight of {attribute} must be 0 or more, not {weight}.")
        if not any(self.weights.values()):
            raise ValueError("At least one attribute needs a weight above 0.")
        for name in ("dossier_threshold", "theta"):
            if not 0 <= getattr(self, name) <= 1:
                raise ValueError(f"{name} must lie between 0 and 1, not {getattr(self, name)}.")
        if self.seed < 0:
            raise ValueError(f"seed must be 0 or more, not {self.seed}.")

    @classmethod
    def preset(cls, method: str = "browsing", **overrides: Any) -> Self:
        return cls(method=method, **{**_PRESETS.get(method, {}), **overrides})

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        return cls(**stored)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def check_size(self, resources: int) -> None:
        """Refuse a collection that this method cannot build."""
        if self.method == "published" and resources > PUBLISHED_LIMIT:
            raise ValueError(
                f"The published preset compares every pair, so it takes at most {PUBLISHED_LIMIT:,} documents. "
                "For more, use the default preset, browsing."
            )


@dataclass(frozen=True, kw_only=True)
class Corrections:
    """What people have decided, which every build respects."""

    #: Groups of keys that share a dossier.
    joined: Sequence[Sequence[str]] = ()
    #: Keys that the builder joins to nothing; only `joined` can give them company.
    separated: Sequence[str] = ()
    #: Words that no label may contain, in any of their forms.
    banned_words: Sequence[str] = ()


NO_CORRECTIONS = Corrections()
