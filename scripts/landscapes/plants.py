"""Trees, and the plants that are not trees. A place is (x, y of the foot, height)."""

from collections.abc import Sequence

import numpy as np

from crowdstudio.data import Floats
from scripts.landscapes.canvas import HEIGHT, WIDTH, Canvas, Pen

Places = Sequence[tuple[float, float, float]]


def pines(canvas: Canvas, places: Places, green: str, distance: float) -> None:
    rng, sunlit = canvas.rng, []
    with canvas.pen(canvas.lit(green, distance, 0.05)) as pen:
        for x, y, height in places:
            tiers = int(np.clip(height / 9, 4, 17))
            down = np.linspace(0.07, 0.9, tiers)
            halves = []
            for side in (-1, 1):
                reach = side * (0.015 + 0.23 * down) * rng.uniform(0.75, 1.15, tiers)
                tips = np.column_stack([reach, down + rng.normal(0, 0.004, tiers)])
                crooks = np.column_stack([reach * 0.4, down - 0.1 / tiers])
                edge = np.vstack([(0, 0), *np.stack([tips, crooks], axis=1), (0, 0.9)])
                halves.append((x, y - height) + height * edge)
                pen.polygon(halves[-1])
            pen.stroke([(x, y + 4), (x, y - height * 0.9)], height * 0.035, 0.5)
            sunlit.append(halves[int(canvas.sun_x > x)])
    with canvas.pen(canvas.lit(green, distance), 0.55) as pen:
        for half in sunlit:
            pen.polygon(half)


def leafy_trees(canvas: Canvas, places: Places, green: str, distance: float) -> None:
    """Crowns of many small dabs, in three tones."""
    rng, dabs = canvas.rng, []
    with canvas.pen(canvas.lit("4a3528", distance, 0.3)) as pen:
        for x, y, height in places:
            fork = np.array([x + rng.normal(0, 0.015) * height, y - 0.3 * height])
            pen.stroke([(x, y + 4), fork], height * 0.06, height * 0.04)
            count, toward = int(np.clip(height / 1.6, 14, 140)), np.sign(canvas.sun_x - x)
            for angle in np.linspace(-1.15, 1.15, 9) + rng.normal(0, 0.1, 9):
                reach = height * rng.uniform(0.38, 0.6) * (1 - 0.24 * angle**2)
                tip = fork + reach * np.array([np.sin(angle), -np.cos(angle)])
                bend = (fork + tip) / 2 + (np.sin(angle) * reach * 0.08, reach * 0.05)
                pen.stroke([fork, bend, tip], height * 0.028, height * 0.008)
                offsets = rng.normal(0, 1, (count, 2))
                offsets /= np.maximum(np.linalg.norm(offsets, axis=1, keepdims=True) / 1.7, 1)
                brightness = offsets @ (0.5 * toward, -0.8) + rng.normal(0, 0.3, count)
                centres = tip + offsets * height * (0.075, 0.062)
                radii = height * rng.uniform(0.6, 1.2, count) * 0.26 / count**0.5
                dabs.append(np.column_stack([centres, radii, brightness]))
    leaves = np.vstack(dabs)
    for sunshine, gain, least in ((0.15, 0.85, -9), (0.6, 0.95, -0.2), (1, 1.1, 0.75)):
        tone = canvas.lit(green, distance, sunshine * canvas.light.vividness)
        tone *= gain + (1 - gain) * distance
        with canvas.pen(tone) as pen:
            for x, y, radius, _ in leaves[leaves[:, 3] > least]:
                pen.disc(x, y, radius, 0.8)


def palms(canvas: Canvas, places: Places, distance: float) -> None:
    rng, crowns = canvas.rng, []
    up = np.linspace(0, 1, 14)
    with canvas.pen(canvas.lit("7a5a40", distance, 0.25)) as pen:
        for x, y, height in places:
            lean = np.sign(WIDTH / 2 - x) * rng.uniform(-0.1, 0.42)
            trunk = (x, y) + height * np.column_stack([lean * (1 - (1 - up) ** 1.8), -up])
            pen.stroke(trunk, height * 0.048, height * 0.022)
            crowns.append((trunk[-1], height * 0.42))
    for green, sunshine in (("1c5a3a", 0.15), ("3c8a42", 0.55)):
        with canvas.pen(canvas.lit(green, distance, sunshine)) as pen:
            for top, length in crowns:
                for angle in np.linspace(-1.9, 1.9, 7) + rng.normal(0, 0.18, 7):
                    _frond(pen, top, length * rng.uniform(0.75, 1.05), angle)


def _frond(pen: Pen, root: Floats, length: float, angle: float) -> None:
    along = np.linspace(0, 1, 20)
    rise = -np.cos(angle) * along * 0.95 + 0.42 * along**2.2
    spine = root + length * np.column_stack([np.sin(angle) * along, rise])
    pen.stroke(spine, length * 0.02, 0.4)
    for n in range(2, len(spine)):
        step = spine[n] - spine[n - 1]
        ahead = step / np.linalg.norm(step)
        size = length * 0.2 * np.sin(np.pi * (0.12 + 0.78 * along[n]))
        for side in (-1, 1):
            outward = 0.6 * side * ahead[::-1] * (1, -1) + 0.55 * ahead + (0, 0.45)
            pen.polygon([spine[n - 1], spine[n] + size * outward, spine[n] + 0.2 * step])


def cacti(canvas: Canvas, places: Places, distance: float) -> None:
    quarter, limbs = np.linspace(0, np.pi / 2, 7), []
    for x, y, height in places:
        limbs.append((np.array([(x, y), (x, y - height)]), height * 0.12))
        for side in (-1, 1):
            start, rise = canvas.rng.uniform(0.3, 0.55), canvas.rng.uniform(0.2, 0.34)
            elbow = np.column_stack([0.1 + 0.12 * np.sin(quarter), 0.12 * (np.cos(quarter) - 1)])
            arm = np.vstack([(0, 0), elbow, (0.22, -rise)]) * (side, 1) - (0, start)
            limbs.append(((x, y) + height * arm, height * 0.085))
    for sunshine, share, shift in ((0.05, 1, 0), (0.7, 0.35, 0.22)):
        with canvas.pen(canvas.lit("3f7350", distance, sunshine)) as pen:
            for path, width in limbs:
                toward = np.sign(canvas.sun_x - path[0, 0]) * shift * width
                pen.stroke(np.add(path, (toward, 0)), width * share, width * share)


def grass(canvas: Canvas, places: Places, colour: str) -> None:
    """Tufts in the foreground."""
    up = np.linspace(0, 1, 5)
    with canvas.pen(canvas.lit(colour, 0, 0.15)) as pen:
        for x, y, height in places:
            for lean in canvas.rng.normal(0, 0.42, 11):
                blade = np.column_stack([lean * up**1.7, -up * canvas.rng.uniform(0.55, 1)])
                pen.stroke((x + lean * 5, y) + height * blade, 1.7, 0.3)


def flowers(canvas: Canvas, ground: Floats) -> None:
    """Drifts of blossom on the slope under the outline `ground`."""
    rng = canvas.rng
    for colour in (canvas.pick("f2543d f7c93e b98be8"), "fff6e0"):
        with canvas.pen(canvas.lit(colour, 0, 0.85)) as pen:
            for x in (rng.uniform(0, WIDTH) + rng.normal(0, 130, 70)) % WIDTH:
                nearness, top = rng.uniform(0.15, 1), ground[int(x)]
                pen.disc(x, top + nearness * (HEIGHT - top), 0.7 + 2 * nearness**2, 0.7)
