"""The times as a row of a table, and as a chart."""

from measurements import STEPS

from .files import WIDE
from .speed import Times

COLUMNS = ("File", "Threads", *STEPS, "Share of bandwidth")
WIDTH, LEFT, PANEL, LINE = 860, 200, 165, 18
COLOURS = "#1f6fb5", "#7fb2dd"


def _label(model: str) -> str:
    return "Random, 1024 wide, Q4_K_M" if model == WIDE else f"SmolLM2 {model}"


def _milliseconds(seconds: float) -> str:
    return f"{seconds * 1e3:.{0 if seconds >= 0.02 else 2}f}"


def table_row(times: Times) -> str:
    cells = [
        f"{_milliseconds(ours)} / {_milliseconds(theirs)} = **{lead:.2f}x**"
        for ours, theirs, lead in zip(times.lutra, times.peer, times.leads(), strict=True)
    ]
    shares = " / ".join(f"{share:.0%}" for share in times.shares_of_bandwidth())
    return f"| {' | '.join([_label(times.model), str(times.threads), *cells, shares])} |"


def _text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y + 11:.0f}" {style}>{words}</text>'


def draw(results: list[Times], cpu: str) -> str:
    bold = 'font-weight="bold"'
    title = f"Lutra's speed over llama.cpp's, which is the dashed line ({results[0].isa}, {cpu})"
    parts = [_text(12, 10, title, bold)]
    parts += [_text(LEFT + PANEL * i, 38, step, bold) for i, step in enumerate(STEPS)]
    scale = (PANEL - 50) / max(1, *(lead for times in results for lead in times.leads()))
    y, model = 38, ""
    for times in results:
        if times.model != model:
            model, y = times.model, y + LINE + 4
            parts.append(_text(12, y, _label(model), bold))
        y += LINE
        threads = "1 thread" if times.threads == 1 else f"{times.threads} threads"
        parts.append(_text(LEFT - 8, y, threads, 'text-anchor="end"'))
        for i, lead in enumerate(times.leads()):
            x, colour = LEFT + PANEL * i, COLOURS[times.threads != 1]
            parts += [
                f'<rect x="{x}" y="{y}" width="{lead * scale:.1f}" height="14" fill="{colour}"/>',
                _text(x + max(lead, 1) * scale + 6, y, f"{lead:.2f}x"),
            ]
    y += LINE
    for i in range(len(STEPS)):
        x_of_1 = LEFT + PANEL * i + scale
        parts.append(f'<path d="M{x_of_1:.1f} 60V{y}" stroke="black" stroke-dasharray="3"/>')
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y + 12}" '
        'font-family="sans-serif" font-size="12">'
    )
    return "\n".join([head, '<rect width="100%" height="100%" fill="white"/>', *parts, "</svg>\n"])
