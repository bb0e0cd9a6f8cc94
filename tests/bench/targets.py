"""Targets, and the table that says which were met."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

type Figures = Mapping[str, float]


def rounded(value: float) -> float:
    """To three digits. Verdicts go by what is printed, since a fourth digit is noise."""
    return float(f"{value:.3g}")


def shown(value: float | None) -> str:
    return "" if value is None else f"{rounded(value):,g}"


@dataclass(frozen=True)
class Target:
    """`figure` is at most `limit` or, given `of`, at most `limit` times that other figure."""

    label: str
    figure: str
    limit: float
    of: str = ""
    under: bool = False  # the limit itself is a miss
    or_at_most: float | None = None  # meets the target whatever the ratio

    def within(self, entrant: str) -> "Target":
        """The same target, for the figures of one entrant in a series."""
        return replace(self, figure=f"{entrant}.{self.figure}", of=self.of and f"{entrant}.{self.of}")

    def ratio(self, figures: Figures) -> float | None:
        if self.figure not in figures or self.of not in figures:
            return None
        return figures[self.figure] / figures[self.of] if figures[self.of] else math.inf

    def verdict(self, figures: Figures) -> str:
        judged = self.ratio(figures) if self.of else figures.get(self.figure)
        if judged is None:
            return "not measured"
        within = rounded(judged) < self.limit if self.under else rounded(judged) <= self.limit
        excused = self.or_at_most is not None and rounded(figures[self.figure]) <= self.or_at_most
        return "met" if within or excused else "MISSED"

    def rule(self) -> str:
        text = f"{'under' if self.under else 'at most'} {self.limit:g}{' times' if self.of else ''}"
        return text if self.or_at_most is None else f"{text}, or {self.or_at_most:g}"


def markdown(rows: list[list[str]]) -> str:
    """A table that reads well in a terminal too. The first row is its head."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    head, *body = [" | ".join(map(str.ljust, row, widths)) for row in rows]
    rule = " | ".join("-" * width for width in widths)
    return "\n".join(f"| {line} |" for line in (head, rule, *body))


def table(targets: Iterable[Target], figures: Figures) -> str:
    rows = [["Measure", "Value", "Against", "Ratio", "Target", "Verdict"]]
    for target in targets:
        numbers = figures.get(target.figure), figures.get(target.of), target.ratio(figures)
        rows.append([target.label, *map(shown, numbers), target.rule(), target.verdict(figures)])
    return markdown(rows)
