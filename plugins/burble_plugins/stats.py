"""A room in numbers, with a picture of its activity."""

import asyncio
from io import BytesIO

from burble import Context, File, Markdown, Plugin, Reply, Stats

plugin = Plugin()

_WIDTH, _HEIGHT, _MARGIN = 960, 380, 48
_PLOT_TOP, _PLOT_BOTTOM = 84, 320
_BACKGROUND, _BAR, _GRID, _TEXT = "#1e2030", "#7dc4e4", "#3b3f58", "#cad3f5"


@plugin.command(slow=True)
async def stats(ctx: Context) -> Reply:
    """Show how much I know here, and what the room talks about."""
    numbers = await ctx.brain.stats()
    picture = await asyncio.to_thread(_chart, numbers) if len(numbers.activity) > 1 else None
    return Reply(Markdown("{}", numbers.describe()), picture=picture)


def _chart(numbers: Stats) -> File:
    from PIL import Image, ImageDraw  # slow to import, and only this needs it

    image = Image.new("RGB", (_WIDTH, _HEIGHT), _BACKGROUND)
    draw, most, right = ImageDraw.Draw(image), max(numbers.activity), _WIDTH - _MARGIN

    def label(x: int, y: int, text: object, anchor: str, size: int = 18) -> None:
        draw.text((x, y), str(text), _TEXT, anchor=anchor, font_size=size)

    for y in (_PLOT_TOP, (_PLOT_TOP + _PLOT_BOTTOM) // 2, _PLOT_BOTTOM):
        draw.line((_MARGIN, y, right, y), _GRID)
    step = (right - _MARGIN) / len(numbers.activity)
    for period, count in enumerate(numbers.activity):
        left, height = _MARGIN + period * step, (_PLOT_BOTTOM - _PLOT_TOP) * count / most
        if count:
            box = (left + 2, _PLOT_BOTTOM - max(height, 2), left + step - 2, _PLOT_BOTTOM)
            draw.rectangle(box, _BAR)
    days = numbers.days_per_period
    label(_MARGIN, 48, "Messages " + (f"every {days} days" if days > 1 else "each day"), "ls", 26)
    label(right, _PLOT_TOP - 8, f"{most:,}", "rs")
    label(_MARGIN, _PLOT_BOTTOM + 12, numbers.first_day, "la")
    label(right, _PLOT_BOTTOM + 12, numbers.last_day, "ra")
    stream = BytesIO()
    image.save(stream, "PNG")
    return File("activity.png", stream)
