"""The performance page's chart: each cell's speed over the best peer's, on a logarithmic axis."""

import math
from html import escape

COLOURS = ("#9ecae1", "#4292c6", "#08306b")
TICKS = (1, 2, 4, 8, 16, 32, 64)
LEFT, TOP, WIDTH, BAR, GAP = 190, 56, 480, 10, 10


def ratio_chart(ratios: dict[str, list[float]], tolerances: tuple[float, ...]) -> str:
    def position(ratio: float) -> float:
        return LEFT + WIDTH * math.log(min(max(ratio, 1), TICKS[-1]), TICKS[-1])

    def text(x: float, y: float, words: str, anchor: str = "start", size: int = 12) -> str:
        style = f'text-anchor="{anchor}" font-size="{size}"'
        return f'<text x="{x:.1f}" y="{y:.1f}" {style}>{escape(words)}</text>'

    def bar(x: float, y: float, width: float, colour: str) -> str:
        return f'<rect x="{x}" y="{y}" width="{width:.1f}" height="{BAR}" fill="{colour}"/>'

    step = BAR * len(tolerances) + GAP
    bottom = TOP + step * len(ratios)
    parts = [
        text(LEFT, 20, "Times as fast as the best peer, on one thread", size=15),
        text(LEFT - 8, 44, "d, n, bandwidth", "end"),
    ]
    for i, (eps, colour) in enumerate(zip(tolerances, COLOURS, strict=True)):
        parts += [
            bar(LEFT + 110 * i, 35, BAR, colour),
            text(LEFT + 110 * i + 15, 44, f"eps {eps:.0e}"),
        ]
    for tick in TICKS:
        parts.append(f'<path d="M{position(tick):.1f} {TOP - 4}V{bottom}" stroke="#ddd"/>')
        parts.append(text(position(tick), bottom + 16, str(tick), "middle"))
    for row, (label, values) in enumerate(ratios.items()):
        parts.append(text(LEFT - 8, TOP + row * step + 19, label, "end"))
        for i, (ratio, colour) in enumerate(zip(values, COLOURS, strict=True)):
            y = TOP + row * step + i * BAR
            parts.append(bar(LEFT, y, position(ratio) - LEFT, colour))
            parts.append(text(position(ratio) + 4, y + 8.5, f"{ratio:.1f}", size=9))
    size = f'viewBox="0 0 {LEFT + WIDTH + 40} {bottom + 26}" width="{LEFT + WIDTH + 40}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif">'
    return "\n".join([head, '<rect width="100%" height="100%" fill="white"/>', *parts, "</svg>\n"])
