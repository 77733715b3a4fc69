"""The races as an SVG bar chart. It paints its own background, so it reads on a page of either colour."""

from html import escape

from .results import Race, duration

WIDTH, LEFT, LONGEST, LINE = 820, 350, 330, 18
STYLE = """svg { --paper: #ffffff; --ink: #1f2328; --faint: #59636e; --ours: #0969da; --theirs: #afb8c1 }
@media (prefers-color-scheme: dark) {
  svg { --paper: #0d1117; --ink: #f0f6fc; --faint: #9198a1; --ours: #4493f8; --theirs: #59636e }
}
text { font: 12px system-ui, sans-serif; fill: var(--ink) }
.title { font-weight: 600 } .faint { fill: var(--faint) } .name { text-anchor: end }
.paper { fill: var(--paper) } .ours { fill: var(--ours) } .theirs { fill: var(--theirs) }"""


def text(x: float, y: int, content: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y}" class="{style}">{escape(content)}</text>'


def draw(races: list[Race]) -> str:
    parts = [text(16, 24, "Median time, and ratio to the baseline. Shorter is better; each group has its own scale.")]
    y = 56
    for race in races:
        parts += [text(16, y, race.title, "title"), text(16, y + LINE, race.size, "faint")]
        slowest = max(map(race.median, race.seconds))
        for name in race.seconds:
            length = LONGEST * race.median(name) / slowest
            style = "ours" if name.startswith("Longshore") else "theirs"
            ratio = "baseline" if name == race.baseline else f"{race.ratio(name):.2f}×"
            parts += [
                text(LEFT - 8, y, name, "name"),
                f'<rect x="{LEFT}" y="{y - 11}" width="{length:.1f}" height="13" rx="2" class="{style}"/>',
                text(LEFT + length + 6, y, f"{duration(race.median(name))}, {ratio}"),
            ]
            y += LINE
        y += 14
    height = y - 14
    head = f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}">'
    paper = '<rect width="100%" height="100%" rx="6" class="paper"/>'
    return "\n".join([head, f"<style>{STYLE}</style>", paper, *parts, "</svg>\n"])
