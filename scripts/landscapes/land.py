"""Mountains, hills and deserts."""

import numpy as np

from crowdstudio.data import Floats
from scripts.landscapes.canvas import HEIGHT, WIDTH, Canvas, X, Y, below, mix, ramp


def mountains(canvas: Canvas, rock: str, snowy: bool, spread: tuple[float, float]) -> None:
    """Three ranges standing on the horizon, with summits between two shares of the width."""
    rng = canvas.rng
    tallest = rng.uniform(0.52, 0.8) * canvas.horizon
    for distance, size, count in ((0.68, 0.7, 4), (0.3, 1, 2), (0.24, 0.42, 3)):
        for x in rng.permutation(np.linspace(*spread, count + 2)[1:-1]):
            height = tallest * size * rng.uniform(0.65, 1)
            snow = tallest * 0.5 if snowy else HEIGHT
            _peak(canvas, (x + rng.normal(0, 0.06)) * WIDTH, height, rock, distance, snow)


def _peak(
    canvas: Canvas, x: float, height: float, rock: str, distance: float, snow_line: float
) -> None:
    top, aside = canvas.horizon - height, X - float(x)
    away = np.abs(aside) / (height * canvas.rng.uniform(1.5, 2.1))
    rough = canvas.wander(55, 5) * height * 0.1 * ramp(away, -0.03, 0.25)
    outline = top + height * 1.5 * (1 - np.exp(-1.25 * away)) + rough
    mask = below(outline) * (1 - below(canvas.horizon + 60))

    # Gullies fan out from the summit, so they are drawn by bearing and by drop.
    drop = np.maximum(Y - float(top), 0)
    zigzag = canvas.noise(drop / 20, X / 160, 3) * drop**0.6 * 0.9
    bearing = (aside + zigzag) / (drop + 14)
    gullies = canvas.noise(bearing * 3.4, drop / 75, 3)
    facing = np.sign(canvas.sun_x - x) * bearing * 0.9 + gullies * 0.8
    sunny = 0.8 * ramp(facing, -0.03, 0.03) + 0.2 * ramp(facing, 0.55, 0.62)

    colour = mix(canvas.lit(rock, distance, 0), canvas.lit(rock, distance), sunny)
    if snow_line < height:
        tongues = canvas.noise(bearing * 6, drop / 45, 3) * drop * 0.55
        snow = mix(canvas.lit("ffffff", distance, 0.2), canvas.lit("ffffff", distance / 3), sunny)
        colour = mix(colour, snow, ramp(canvas.horizon - Y + tongues, snow_line, snow_line + 2))
    mist = 0.75 * ramp(Y, top + height * 0.35, canvas.horizon + 25)
    canvas.paint(mix(colour, canvas.light.haze, mist), mask)


def hill_line(canvas: Canvas, level: float, swell: float) -> Floats:
    tilt = canvas.rng.uniform(-1.4, 1.4) * (X / WIDTH - 0.5)
    return level + swell * (canvas.wander(260, 2) + tilt)


def hill(canvas: Canvas, outline: Floats, grass: str, distance: float) -> None:
    """Lit along its crest; far hills sink into mist, and near ones into shade."""
    crest = canvas.lit(grass, distance, canvas.rng.uniform(0.85, 1) * canvas.light.vividness)
    foot = canvas.lit(grass, distance * 1.1, 0.2 * canvas.light.vividness)
    canvas.paint(mix(crest, foot, ramp(Y - outline, -20, 85)), below(outline))


def dune(canvas: Canvas, level: float, size: float, sand: str, distance: float) -> Floats:
    """One row of dunes, each with a sharp winding crest. Returns the row's outline."""
    rng = canvas.rng
    lee = 1 if canvas.sun_x < WIDTH / 2 else -1
    skyline = np.full(WIDTH, float(HEIGHT))
    for x in np.arange(-rng.uniform(0, 5) * size, WIDTH + 5 * size, 7 * size)[::lee]:
        height, aside = size * rng.uniform(0.6, 1.2), (X - float(x + rng.normal(0, size))) * lee
        slope = np.abs(aside) / np.where(aside > 0, 3.2 * height, 5 * height)
        outline = level - height + 2.4 * height * (1 - np.exp(-0.55 * slope - 0.3 * slope**2))
        drop = np.maximum(Y - float(level - height), 0) / float(height)
        crest = height * (np.sin(drop * rng.uniform(2.6, 4)) * 0.7 * drop**0.5 - 0.9 * drop)
        shadow = ramp(aside - crest, -1, 1.5) * ramp(drop, 3.4, 0)
        windward = mix(
            canvas.lit(sand, distance), canvas.lit(sand, distance, 0.55), ramp(drop, 0, 2.6)
        )
        colour = mix(windward, canvas.lit(sand, distance, 0.2) * (1, 0.86, 0.84), shadow)
        canvas.paint(colour, below(outline))
        skyline = np.minimum(skyline, outline)
    return skyline


def mesas(canvas: Canvas, rock: str, distance: float, size: float) -> None:
    """Flat-topped buttes on skirts of rubble."""
    rng = canvas.rng
    for x in rng.uniform(0.05, 0.95, 2) * WIDTH:
        height, half = size * rng.uniform(0.7, 1.1), size * rng.uniform(0.2, 0.9)
        outside = np.abs(X - x) - half + canvas.wander(14, 2) * 3
        cliff = 0.42 * ramp(outside, 1, -5) + 0.12 * ramp(outside + canvas.wander(30) * 20, -8, -12)
        skirt = 0.58 * np.exp(-np.maximum(outside, 0) / (0.8 * height))
        outline = canvas.horizon + 14 - height * (cliff + skirt) + canvas.wander(9, 2)
        rubble = ramp(canvas.horizon + 14 - Y + canvas.wander(25) * 4, 0.58 * height, 0.55 * height)
        facing = np.sign(canvas.sun_x - x) * (X - x) / half + canvas.noise(X / 9, Y / 120, 2)
        sunny = ramp(facing, -0.35, -0.25) * (1 - rubble) * 0.85
        sunny += rubble * ramp(np.sign(canvas.sun_x - x) * (X - x), -2.5 * half, half) * 0.8
        colour = mix(canvas.lit(rock, distance, 0), canvas.lit(rock, distance), sunny)
        strata = 1 + 0.05 * canvas.noise(X / 400, Y / 5, 1)[..., None]
        mist = 0.45 * ramp(Y, canvas.horizon - height * 0.5, canvas.horizon + 20)
        canvas.paint(mix(colour * strata, canvas.light.haze, mist), below(outline))
