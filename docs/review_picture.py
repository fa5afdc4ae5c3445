#!/usr/bin/env python3
"""Remakes review.svg: runs `editgate review` in tmux on a small project, and draws what the terminal shows.

Usage: docs/review_picture.py target/debug/editgate
"""

import html
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

COLUMNS, ROWS = 108, 22
CELL_WIDTH, CELL_HEIGHT, PADDING = 8.4, 19, 12
BACKGROUND, FOREGROUND = "#1c1f26", "#d5d9e0"
PALETTE = ["#1c1f26", "#f0808a", "#98d081", "#e5c07b", "#61afef", "#d19aea", "#62c6d3", "#d5d9e0"]

FILES = {
    "shop/cart.py": '''\
from dataclasses import dataclass, field
from decimal import Decimal

from shop.tax import tax_on


@dataclass
class Cart:
    country: str
    items: list = field(default_factory=list)

    def subtotal(self):
        return sum(item.price * item.count for item in self.items)

    def total(self):
        """What the customer pays, with tax."""
        net = self.subtotal()
        return net + tax_on(net, self.country)

    def is_empty(self):
        return not self.items
''',
    "shop/tax.py": """\
from decimal import Decimal

RATES = {"DE": Decimal("0.19"), "FR": Decimal("0.20")}


def tax_on(net, country):
    return round(net * RATES[country], 2)
""",
    "tests/test_cart.py": """\
def test_total_includes_tax(cart):
    assert str(cart.total()) == "11.90"
""",
}

# Each turn's session, its prompt, and its edits as path, old text and new text.
TURNS = [
    (
        "claude",
        "Let customers enter a discount code at checkout",
        [
            ("shop/cart.py", "from shop.tax", "from shop.codes import discount\nfrom shop.tax"),
            (
                "shop/cart.py",
                'total(self):\n        """What the customer pays, with tax."""\n        net = self.subtotal()\n',
                (
                    'total(self, code=None):\n        """What the customer pays, after discount and tax."""\n'
                    "        net = self.subtotal() * (1 - discount(code))\n"
                ),
            ),
            (
                "tests/test_cart.py",
                '"11.90"\n',
                '"11.90"\n\n\ndef test_code(cart):\n    assert str(cart.total("TEN")) == "10.71"\n',
            ),
        ],
    ),
    (
        "codex",
        "Round tax half up, as the invoices do",
        [
            ("shop/cart.py", "country: str", 'country: str = "DE"'),
            ("shop/tax.py", "import Decimal", "import ROUND_HALF_UP, Decimal"),
            ("shop/tax.py", "round(net * RATES[country], 2)", '(net * RATES[country]).quantize(Decimal("0.01"), ROUND_HALF_UP)'),
        ],
    ),
]


def capture(editgate: str, scratch: Path) -> str:
    """The screen, with its escape sequences, after one hunk is kept and one rejected."""
    root = scratch / "shop"
    for path, text in FILES.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
    env = {"PATH": os.environ["PATH"], "HOME": str(scratch), "LANG": "C.UTF-8"}

    def run(*command: str) -> str:
        return subprocess.run(command, cwd=root, env=env, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout

    run("git", "init", "-q", "-b", "main")
    run("git", "add", ".")
    run("git", "-c", "user.name=Example", "-c", "user.email=shop@example.invalid", "commit", "-qm", "Open the shop")
    for session, prompt, edits in TURNS:
        run(editgate, "--session", session, "turn", prompt)
        for path, old, new in edits:
            run(editgate, "--session", session, "read", path)
            run(editgate, "--session", session, "edit", path, "--old", old, "--new", new)
        # Turns are listed by the second in which they began.
        time.sleep(1)

    tmux = ("tmux", "-u", "-f", os.devnull, "-S", str(scratch / "tmux"))
    run(*tmux, "new-session", "-d", "-x", str(COLUMNS), "-y", str(ROWS), editgate, "review")
    try:
        run(*tmux, "send-keys", "y", "n")
        for _ in range(100):
            time.sleep(0.1)
            if "Hunk 3 of" in run(*tmux, "capture-pane", "-p"):
                return run(*tmux, "capture-pane", "-p", "-e")
        sys.exit("the review did not reach its third hunk")
    finally:
        run(*tmux, "kill-session")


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


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        screen = capture(str(Path(sys.argv[1]).resolve()), Path(scratch))
    width, height = round(COLUMNS * CELL_WIDTH) + 2 * PADDING, ROWS * CELL_HEIGHT + 2 * PADDING
    font = 'font-family="Menlo, DejaVu Sans Mono, Consolas, monospace" font-size="14"'
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" {font}>',
        "<title>editgate review: a list of turns and files beside a hunk, with its changed words marked</title>",
        f'<rect width="{width}" height="{height}" rx="8" fill="{BACKGROUND}"/>',
        *(shape for run in runs(screen) for shape in shapes(*run)),
        "</svg>\n",
    ]
    Path(__file__).with_name("review.svg").write_text("\n".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()
