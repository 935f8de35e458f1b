"""The sea, and the beach."""

import numpy as np

from crowdstudio.data import Floats
from scripts.landscapes.canvas import HEIGHT, WIDTH, Canvas, X, Y, below, mix, ramp
from scripts.landscapes.light import rgb


def sea(canvas: Canvas, glitter: float) -> None:
    """Mirrors all that is painted so far, between ripples that shrink with distance."""
    drop = np.maximum(Y - canvas.horizon, 0)
    nearness = drop / (HEIGHT - canvas.horizon)
    ripples = canvas.noise((X - WIDTH / 2) / (drop * 0.42 + 22), 26 * np.log(drop + 22), 2)
    chop = canvas.rng.uniform(0.35, 1)
    rows = canvas.horizon - 1 - drop + ripples * chop * (2 + 34 * nearness)
    columns = X + ripples * chop * 14 * nearness
    mirrored = canvas.pixels[
        rows.clip(0, canvas.horizon - 1).astype(int), columns.clip(0, WIDTH - 1).astype(int)
    ]
    depth = 0.42 + 0.4 * nearness**0.7 + 0.14 * chop * ripples - 0.2 * glitter
    colour = mix(mirrored, canvas.light.water, depth.clip(0, 1))
    path = np.exp(-(((X - canvas.sun_x) / (16 + 70 * nearness)) ** 2))
    sparkle = glitter * ramp(path * (1 - 0.4 * nearness) - ripples, 0.55, 1) * ramp(path, 0, 0.4)
    canvas.paint(mix(colour, mix(canvas.light.sky[-1], rgb("ffffff"), 0.4), sparkle), _wet(canvas))


def _wet(canvas: Canvas) -> Floats:
    return np.broadcast_to(below(canvas.horizon), (HEIGHT, WIDTH))


def beach(canvas: Canvas, side: int) -> Floats:
    """Sand that rises toward the left (-1) or the right (1). Returns the water's edge."""
    rng, room = canvas.rng, HEIGHT - canvas.horizon
    toward = 0.5 + side * (X / WIDTH - 0.5)
    sweep = rng.uniform(0.62, 0.85) - rng.uniform(0.3, 0.5) * toward ** rng.uniform(0.6, 1.2)
    shore = canvas.horizon + room * (sweep + 0.05 * canvas.wander(170, 2))
    out = (shore - Y) / (shore - canvas.horizon)  # 0 at the edge, 1 on the horizon

    clear = canvas.light.vividness**2
    canvas.paint(canvas.lit("3fd6cf", 0.08, 0.8), 0.8 * clear * ramp(out, 0.85, 0.05))
    canvas.paint(canvas.lit("c5f0dc", 0.08, 0.8), 0.7 * ramp(out, 0.25, -0.05))
    sand = canvas.pick("f6dfae f9e8c4 f0d09c")
    dry = mix(canvas.lit(sand, 0.05), canvas.lit(sand, 0, 0.7 * clear), ramp(Y - shore, 10, 170))
    damp = mix(canvas.lit(sand, 0, 0.6) * 0.88, canvas.light.sky[2], 0.22)
    tide = ramp(Y - shore + 5 * canvas.wander(90), 10, 24)
    canvas.paint(mix(damp, dry, tide), below(shore))

    lace, white = canvas.noise(X / 16, Y / 3.5, 2), canvas.lit("ffffff", 0.1) * 0.8 + 0.2
    for place, width in ((0.46, 0.045), (0.23, 0.08), (0, 0.12)):
        behind = out - place + 0.035 * canvas.wander(60, 3) + 0.02
        foam = ramp(behind, -0.008, 0.008) * ramp(behind + lace * width * 0.6, width, width * 0.2)
        canvas.paint(white, foam * ramp(canvas.wander(150, 2), 2.4 * place - 1.6, 2 * place - 0.7))
    return shore


def boat(canvas: Canvas, side: int) -> None:
    """A sailing boat on the left (-1) or the right (1)."""
    rng = canvas.rng
    nearness = rng.uniform(0.05, 0.26)
    place = np.array([(0.5 + side * rng.uniform(0, 0.4)) * WIDTH, canvas.horizon + nearness * 170])
    scale = (14 + 150 * nearness) * np.array([rng.choice([-1, 1]), 1])
    mainsail = [(0, -0.16), (0, -1.2), (-0.26, -0.7), (-0.44, -0.18)]
    jib = [(0.05, -0.16), (0.04, -1.05), (0.46, -0.18)]
    cloth = canvas.lit(canvas.pick("ffffff ffffff fff1dc f2664b"), 0.05, 0.9)
    for flip, opacity in (((1, -0.7), 0.2), ((1, 1), 1)):
        with canvas.pen(cloth, opacity) as pen:
            for sail in (mainsail, jib):
                pen.polygon(place + scale * flip * sail)
    with canvas.pen(canvas.lit("35405a", 0.08, 0.3)) as pen:
        pen.polygon(place + scale * [(-0.48, -0.11), (0.55, -0.13), (0.36, 0.02), (-0.4, 0.02)])


def parasol(canvas: Canvas, x: float, y: float) -> None:
    size, lean = canvas.rng.uniform(34, 46), canvas.rng.uniform(-0.25, 0.25)
    turn = size * np.array([[np.cos(lean), np.sin(lean)], [-np.sin(lean), np.cos(lean)]])
    with canvas.pen(canvas.lit("806860", 0, 0), 0.3) as pen:
        pen.disc(x + lean * size, y, size * 0.95, 0.14)
    with canvas.pen(canvas.lit("6b5546", 0)) as pen:
        pen.stroke((x, y) + np.array([(0, 0), (0, -1.75)]) @ turn, 2.2, 1.8)
    arc, edges = np.linspace(0, np.pi / 2, 12), np.linspace(-1, 1, 6)
    ribs = [np.column_stack([edge * np.sin(arc), -1.2 - 0.48 * np.cos(arc)]) for edge in edges]
    for colour, first in ((canvas.pick("ef5545 f5a623 1f8fb8 ef6f91"), 0), ("ffffff", 1)):
        with canvas.pen(canvas.lit(colour, 0)) as pen:
            for n in range(first, 5, 2):
                pen.polygon((x, y) + np.vstack([ribs[n], ribs[n + 1][::-1]]) @ turn)
