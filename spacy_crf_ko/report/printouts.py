"""Reports for the terminal."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from ..formats.terminal import table_lines
from .inspection import Explanation, Feature

_SHADES = ("--", "- ", "  ", "+ ", "++", "**", "##")  # ASCII, which every encoding has
_table = partial(table_lines, numbers=True)


def percent(value: float) -> str:
    return f"{100 * value:.1f}"


def scores_text(scores: dict[str, Any]) -> str:
    """Lay out the scores that a trainer returns, which have spaCy's names."""
    lines: list[str] = []
    if per_type := scores.get("ents_per_type"):
        overall = {key: scores[f"ents_{key}"] for key in "prf"}
        rows = [
            [label, *(percent(s[key]) for key in "prf")] for label, s in [*per_type.items(), ("all", overall)]
        ]
        lines += _table([["", "precision", "recall", "F1"], *rows])
    others = {
        name: value
        for name, value in scores.items()
        if isinstance(value, float) and not name.startswith("ents_")
    }
    lines += _table([[name, percent(value)] for name, value in others.items()])
    return "\n".join(lines)


def evaluation_text(report: dict[str, Any]) -> str:
    lines: list[str] = []
    if entities := report.get("entities"):
        rows = [
            [label, *(percent(scores[key]) for key in "prf"), f"{scores['support']:,}"]
            for label, scores in [*entities["per_type"].items(), ("all", entities)]
        ]
        lines += _table([["", "precision", "recall", "F1", "entities"], *rows])
        lines.append(
            f"\nMacro F1 {percent(entities['macro_f'])}, character F1 {percent(entities['character_f'])}"
        )
        if "calibration_error" in entities:
            lines.append(f"Calibration error {entities['calibration_error']:.3f}")
        lines.append("Errors: " + ", ".join(f"{n:,} {kind}" for kind, n in entities["error_counts"].items()))
    if morphemes := report.get("morphemes"):
        lines += [""] * bool(lines)
        lines += _table([[name, percent(value)] for name, value in morphemes.items()])
    return "\n".join(lines)


def transitions_text(tags: Sequence[str], matrix: Sequence[Sequence[float | None]]) -> str:
    scores = [score for row in matrix for score in row if score is not None]
    low, high = min(*scores, -1e-9), max(*scores, 1e-9)

    def shade(score: float | None) -> str:
        if score is None:
            return " ."
        return _SHADES[2 + round(4 * score / high if score > 0 else -2 * score / low)]

    rows = [
        [f"{i} {tag}", " ".join(map(shade, row))]
        for i, (tag, row) in enumerate(zip(tags, matrix, strict=True))
    ]
    heading = ["", " ".join(f"{i:2}" for i in range(len(tags)))]
    legend = f"Transitions from row to column: -- is {low:.1f}, ## is {high:+.1f}, . is forbidden"
    return "\n".join([legend, *_table([heading, *rows])])


def features_text(features: dict[str, list[Feature]]) -> str:
    blocks = [
        "\n".join([label, *(f"  {f.weight:+6.2f}  {f.tag}  {f.name}  (x{f.uses:,})" for f in strongest)])
        for label, strongest in features.items()
    ]
    return "\n\n".join(blocks)


def leading_evidence(explanation: Explanation, top: int) -> list[tuple[str, float]]:
    """List the strongest evidence for and against the chosen reading, and the sum of the rest."""
    ranked = explanation.evidence
    shown = [item for item in ranked[:top] if item[1] > 0] + [
        item for item in ranked[-(top // 2 + 1) :] if item[1] < 0
    ]
    rest = explanation.margin - sum(weight for _, weight in shown)
    return [*shown, (f"({len(ranked) - len(shown)} others)", rest)] if len(shown) < len(ranked) else shown


def explanations_text(explanations: Sequence[Explanation], top: int) -> str:
    blocks = []
    for item in explanations:
        lines = [str(item.chosen), f"  second: {item.runner_up}, behind by {item.margin:.2f}"]
        blocks.append(
            "\n".join(lines + [f"  {weight:+6.2f}  {name}" for name, weight in leading_evidence(item, top)])
        )
    return "\n\n".join(blocks) or "No entity, and none came close."
