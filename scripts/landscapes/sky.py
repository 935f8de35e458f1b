"""The sky, and what is in it."""

import numpy as np
from scipy.ndimage import gaussian_filter, gaussian_filter1d

from scripts.landscapes.canvas import HEIGHT, WIDTH, Canvas, X, Y, gradient, mix, ramp
from scripts.landscapes.light import rgb


def clear_sky(canvas: Canvas) -> None:
    stops = np.array([0, 0.38, 0.72, 1]) * canvas.horizon
    canvas.pixels[:] = gaussian_filter1d(gradient(canvas.light.sky, stops), 18, axis=0)


def sun(canvas: Canvas, height: float, radius: float, colour: str, glow: float) -> None:
    """The sun or the moon, `height` pixels above the horizon."""
    reach = np.hypot(X - canvas.sun_x, Y - (canvas.horizon - height)).astype(np.float32)
    canvas.paint(canvas.light.sky[-1], glow * np.exp(-reach / 150))
    canvas.paint(rgb(colour), glow * np.exp(-reach / (1.6 * radius)))
    canvas.paint(rgb(colour), ramp(reach, radius + 1.2, radius - 1.2))


def stars(canvas: Canvas) -> None:
    with canvas.pen(rgb("eaf2ff"), 0.85) as pen:
        for x, y, size in canvas.rng.random((130, 3)):
            pen.disc(x * WIDTH, y**1.5 * canvas.horizon * 0.8, 0.3 + size**5)


def cloud_sheet(canvas: Canvas) -> None:
    """A broken layer seen in perspective, lit from below."""
    nearness = np.maximum(canvas.horizon - Y, 0) + 70
    u, v = (X - canvas.sun_x) / nearness * canvas.rng.uniform(0.8, 1.5), 1500 / nearness
    density = canvas.noise(u + 0.15 * v, v, 5) - canvas.rng.uniform(0, 0.35)
    underside = ramp(density - np.roll(density, -5, axis=0), -0.12, 0.16)
    colour = mix(canvas.light.cloud_shade, canvas.light.cloud, 0.25 + 0.75 * underside)
    canvas.paint(colour, 0.85 * ramp(density, 0, 0.45) * ramp(nearness, 80, 150))


def heaped_clouds(canvas: Canvas) -> None:
    rng = canvas.rng
    billows = canvas.noise(X / 22, Y / 18, 3)
    for level in np.sort(rng.uniform(0.3, 0.88, rng.integers(3, 6)))[::-1]:
        x, base = rng.uniform(0, WIDTH), level * canvas.horizon
        span = rng.uniform(90, 170) * (1.3 - level)
        depth = np.full((HEIGHT, WIDTH), -99, np.float32)
        for offset in np.linspace(-1, 1, 8) + rng.normal(0, 0.06, 8):
            radius = span * rng.uniform(0.24, 0.42) * (1.1 - 0.75 * abs(offset))
            reach = np.hypot(X - float(x + offset * span), (Y - float(base - radius / 2)) * 1.15)
            depth = np.maximum(depth, float(radius) - reach)
        depth += billows * span / 20
        relief = gaussian_filter(billows, 2) * span / 7
        colour = mix(
            canvas.light.cloud_shade, canvas.light.cloud, ramp(base - Y + relief, -8, span / 3)
        )
        canvas.paint(colour, 0.95 * ramp(depth, 0, 3) * ramp(Y + billows * 2, base + 3, base - 7))


def birds(canvas: Canvas) -> None:
    rng = canvas.rng
    flock = rng.uniform((0.2 * WIDTH, 50), (0.8 * WIDTH, 0.45 * canvas.horizon))
    with canvas.pen(canvas.lit("303848", 0.15, 0), 0.85) as pen:
        for place in flock + rng.normal(0, (42, 16), (rng.integers(3, 8), 2)):
            size, lift = rng.uniform(4, 8), rng.uniform(0.1, 0.7)
            for side in (-1, 1):
                wing = np.array([(0, 0), (0.45 * side, -0.4), (side, -lift)])
                pen.stroke(place + size * wing, 1.6, 0.5)
