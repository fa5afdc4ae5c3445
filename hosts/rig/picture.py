"""Draws what a terminal shows, as SVG."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

COLUMNS, ROWS = 108, 22
CELL_WIDTH, CELL_HEIGHT, PADDING = 8.4, 19, 12
BACKGROUND, FOREGROUND = "#1c1f26", "#d5d9e0"
PALETTE = ["#1c1f26", "#f0808a", "#98d081", "#e5c07b", "#61afef", "#d19aea", "#62c6d3", "#d5d9e0"]


@dataclass(frozen=True)
class Style:
    colour: str = FOREGROUND
    # By their numbers in an escape sequence: 1 is bold, 2 dim, 3 italic and 7 reversed.
    attributes: frozenset[int] = frozenset()

    def after(self, parameters: str) -> "Style":
        style = self
        numbers = (int(number or 0) for number in parameters.split(";"))
        for number in numbers:
            if number == 0:
                style = Style()
            elif number == 38:
                _, index = next(numbers), next(numbers)
                style = replace(style, colour=PALETTE[index])
            elif number == 39:
                style = replace(style, colour=FOREGROUND)
            elif number < 10:
                style = replace(style, attributes=style.attributes | {number})
        return style


def runs(screen: str) -> Iterator[tuple[int, int, str, Style]]:
    """Pieces of one style, with their rows and columns. Every character in the picture is one column wide."""
    style = Style()
    for row, line in enumerate(screen.splitlines()):
        column = 0
        for match in re.finditer(r"\x1b\[([\d;]*)m|─+|━+|[│┬┴]|[^\x1b─━│┬┴]+", line):
            if match[1] is not None:
                style = style.after(match[1])
            else:
                yield row, column, match[0], style
                column += len(match[0])


def shapes(row: int, column: int, text: str, style: Style) -> Iterator[str]:
    x, y, width = PADDING + column * CELL_WIDTH, PADDING + row * CELL_HEIGHT, len(text) * CELL_WIDTH
    colour, half = style.colour, CELL_HEIGHT / 2
    if text[0] in "─━│┬┴":
        # Drawn as lines, because a font's own do not meet.
        across = "" if text == "│" else f"M{x:.1f} {y + half}h{width:.1f}"
        ends = {"│": (0, CELL_HEIGHT), "┬": (half, half), "┴": (0, half)}.get(text)
        down = f"M{x + width / 2:.1f} {y + ends[0]}v{ends[1]}" if ends else ""
        stroke = f'stroke="{colour}" stroke-width="3"' if text[0] == "━" else 'stroke="#4b5160"'
        yield f'<path d="{across}{down}" {stroke}/>'
        return
    if 7 in style.attributes:
        yield f'<rect x="{x:.1f}" y="{y + 1}" width="{width:.1f}" height="{CELL_HEIGHT - 2}" fill="{colour}"/>'
        colour = BACKGROUND
    looks = {1: ' font-weight="bold"', 2: ' opacity="0.6"', 3: ' font-style="italic"'}
    look = "".join(looks.get(number, "") for number in sorted(style.attributes))
    # Each word is placed by itself, so the columns line up in any font.
    for word in re.finditer(r"\S+", text):
        place = f'x="{x + word.start() * CELL_WIDTH:.1f}" y="{y + 14}" textLength="{len(word[0]) * CELL_WIDTH:.1f}"'
        yield f'<text {place} fill="{colour}"{look}>{html.escape(word[0])}</text>'


def svg(screen: str) -> str:
    """`screen` has its escape sequences."""
    width, height = round(COLUMNS * CELL_WIDTH) + 2 * PADDING, ROWS * CELL_HEIGHT + 2 * PADDING
    font = 'font-family="Menlo, DejaVu Sans Mono, Consolas, monospace" font-size="14"'
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" {font}>',
        "<title>editgate review: a list of turns and files beside a hunk, with its changed words marked</title>",
        f'<rect width="{width}" height="{height}" rx="8" fill="{BACKGROUND}"/>',
        *(shape for run in runs(screen) for shape in shapes(*run)),
        "</svg>\n",
    ]
    return "\n".join(lines)
