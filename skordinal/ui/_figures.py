"""The templates that the page, the report and the notebook draw with."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from ..estimates import standings
from ..jobs import Progress

_MOST_POINTS = 200


@cache
def templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("skordinal.ui"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    for name, form in {"percent": ".0%", "decimal": ".2f", "signed": "+z.2f"}.items():
        environment.filters[name] = _formatter(form)
    environment.globals["standings"] = standings
    return environment


def _formatter(form: str) -> Callable[[float | None], str]:
    return lambda number: "–" if pd.isna(number) else format(number, form)


def figure(name: str, content: object) -> str:
    """One of the figures as HTML, which is empty if there is nothing to show."""
    return str(getattr(templates().get_template("figures.html").module, name)(content)).strip()


def error_chart(progress: Progress, target: float) -> dict[str, Any] | None:
    """Where the marks of the error's curve go, in percent of its width and height."""
    if progress.mae is None or len(progress.curve) < 2:
        return None
    curve, band = _thinned(progress.curve), _thinned(progress.band)
    first, last = curve[0][0], curve[-1][0]
    highs = [point[-1] for point in [*curve, *band]]
    highest = 1.1 * max(target, progress.constant_mae or 0, 0.05, *highs)
    step = _step(highest / 3)
    top = step * -(-highest // step)

    def x(count: int) -> float:
        return round(100 * (count - first) / max(last - first, 1), 2)

    def y(error: float) -> float:
        return round(100 - 100 * error / top, 2)

    def path(points: Iterable[tuple[int, float]]) -> str:
        return " ".join(f"{x(count)},{y(error)}" for count, error in points)

    every = max(1, int(_step((last - first) / 5)))
    return {
        "description": (
            f"The estimated average error went from {curve[0][1]:.2f} grades after {first} answers "
            f"to {curve[-1][1]:.2f} after {last}."
        ),
        "levels": [(f"{step * k:g}", y(step * k)) for k in range(round(top / step) + 1)],
        "counts": [(f"{n:,}", x(n)) for n in range(first + -first % every, last + 1, every)],
        "line": path(curve),
        "band": path([(n, high) for n, _, high in band] + [(n, low) for n, low, _ in band[::-1]]),
        "last": (x(last), y(curve[-1][1])),
        "constant": None if progress.constant_mae is None else y(progress.constant_mae),
        "target": y(target) if target else None,
    }


def _thinned(points: list[Any]) -> list[Any]:
    return points[::-1][:: 1 + len(points) // _MOST_POINTS][::-1]


def _step(least: float) -> float:
    """The smallest round number from ``least``."""
    steps = (digit * 10.0**power for power in range(-2, 9) for digit in (1, 2, 5))
    return next(step for step in steps if step >= least)
