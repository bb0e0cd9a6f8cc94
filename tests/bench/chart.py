"""The comparison as one SVG: a small bar chart for each measure."""

from html import escape

from bench.comparison import NAMES, OURS, PEER, TUNED
from bench.series import Results
from bench.targets import Figures, shown

PANELS = (
    ("Memory at rest", "resting_rss_mib", "MiB"),
    ("Memory when busy", "busy_rss_mib", "MiB"),
    ("CPU for the first sync", "cold_cpu_s", "s"),
    ("CPU per refresh", "refresh_cpu_ms", "ms"),
    ("Time for the first sync", "cold_s", "s"),
    ("Vault calls per refresh", "refresh_vault_calls", ""),
)
MARGIN, HEADING, PANEL_WIDTH, PANEL_HEIGHT, ROW, NAME_WIDTH, BAR_WIDTH = 24, 68, 400, 116, 24, 112, 200
# It brings its own background, since a page's theme need not be the one that the browser reports.
PAPER, INK, FAINT, EDGE = "#ffffff", "#1f2328", "#59636e", "#d1d9e0"
COLOURS = {OURS: "#0969da", PEER: "#afb8c1", TUNED: "#6e7781"}


def _text(x: float, y: float, words: str, size: int = 13, colour: str = INK, bold: bool = False) -> str:
    weight = ' font-weight="bold"' * bold
    return f'<text x="{x:.0f}" y="{y:.0f}" font-size="{size}" fill="{colour}"{weight}>{escape(words)}</text>'


def _panel(x: int, y: int, place: int, figures: Figures, labels: dict[str, str]) -> list[str]:
    title, figure, unit = PANELS[place]
    if figure == "cold_s" and (floor := figures.get(f"{OURS}.floor_s")):
        title += f" (API server alone: {shown(floor)} s)"
    values = {name: figures.get(f"{name}.{figure}") for name in NAMES}
    longest = max(value or 0 for value in values.values()) or 1
    parts = [_text(x, y + 14, title, bold=True)]
    for row, (name, value) in enumerate(values.items()):
        top, left, width = y + 26 + row * ROW, x + NAME_WIDTH, BAR_WIDTH * (value or 0) / longest
        amount = "not measured" if value is None else f"{shown(value)} {unit}".strip()
        parts += [
            _text(x, top + 13, labels[name], colour=INK if name == OURS else FAINT),
            f'<rect x="{left}" y="{top}" width="{width:.1f}" height="17" fill="{COLOURS[name]}"/>',
            _text(left + width + 6, top + 13, amount, bold=name == OURS),
        ]
    return parts


def draw(results: Results, peer: str) -> str:
    figures = results.medians()
    labels = {OURS: "keyferry", PEER: f"{peer}, defaults", TUNED: f"{peer}, tuned"}
    runs = min(sum(run.entrant == name for run in results.runs) for name in NAMES)
    objects = results.runs[0].figures["objects"]
    title = f"keyferry and {peer} with {objects:,.0f} ExternalSecrets on Vault"
    basis = f"Medians of {runs} runs" if runs > 1 else "One run"
    width, height = MARGIN + 2 * PANEL_WIDTH, HEADING + len(PANELS) // 2 * PANEL_HEIGHT + 4
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" role="img" font-family="Helvetica, Arial, sans-serif">',
        f"<title>{escape(title)}</title>",
        f'<rect x="0.5" y="0.5" width="{width - 1}" height="{height - 1}" rx="8" '
        f'fill="{PAPER}" stroke="{EDGE}"/>',
        _text(MARGIN, 32, title, 17, bold=True),
        _text(
            MARGIN, 52, f"{basis}. Shorter is better; each panel has its own scale, from zero.", colour=FAINT
        ),
    ]
    for place in range(len(PANELS)):
        x, y = MARGIN + place % 2 * PANEL_WIDTH, HEADING + place // 2 * PANEL_HEIGHT
        parts += _panel(x, y, place, figures, labels)
    return "\n".join([*parts, "</svg>\n"])
