"""Draws each model's times as bars, split into the delegates' part and the kernels'."""

from statistics import median

from measure import Result, speedup

WIDTH, LEFT, LONGEST_BAR, LINE = 760, 150, 460, 18
# The colours of a bar's two parts, by the end of its name.
COLOURS = {"stock": ("#c4c9d0", "#d9822b"), "Lutra": ("#1f6fb5", "#8fc1ea")}


def _text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y + 11:.0f}" {style}>{words}</text>'


def _bar(x: float, y: float, width: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y:.0f}" width="{width:.1f}" height="14" fill="{colour}"/>'


def draw(models: dict[str, dict[str, Result]], threads: int) -> str:
    bold = 'font-weight="bold"'
    title = (
        f"Time for one run in ExecuTorch, and speed over the best stock export (threads: {threads})"
    )
    parts = [_text(12, 10, title, bold)]
    labels = "XNNPACK", "Stock kernels", "Lutra's backend", "Lutra's kernels"
    legend = zip(COLOURS["stock"] + COLOURS["Lutra"], labels, strict=True)
    for number, (colour, words) in enumerate(legend):
        x = LEFT + 130 * number
        parts += [_bar(x, 34, 14, colour), _text(x + 20, 34, words)]
    y = 58
    for model, results in models.items():
        parts.append(_text(12, y, model, bold))
        stock = [result.totals for name, result in results.items() if name.endswith("stock")]
        best = min(stock, key=median)
        scale = LONGEST_BAR / max(median(result.totals) for result in results.values())
        for name, result in results.items():
            y += LINE
            total = median(result.totals)
            inside, end = (total - median(result.in_kernels)) * scale, total * scale
            in_delegates, in_kernels = COLOURS[name.split()[-1]]
            parts += [
                _text(LEFT - 8, y, name, 'text-anchor="end"'),
                _bar(LEFT, y, inside, in_delegates),
                _bar(LEFT + inside, y, end - inside, in_kernels),
                _text(LEFT + end + 6, y, f"{total:.1f} ms, {speedup(best, result.totals):.2f}x"),
            ]
        y += LINE + 8
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y}" '
        'font-family="sans-serif" font-size="12">'
    )
    return "\n".join([head, '<rect width="100%" height="100%" fill="white"/>', *parts, "</svg>\n"])
