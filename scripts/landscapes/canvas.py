"""A picture in the making, and the brushes that all its parts use."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw

from crowdstudio.data import Floats, Ints
from scripts.landscapes.light import Light, rgb

WIDTH, HEIGHT = 720, 480
X = np.arange(WIDTH, dtype=np.float32)
Y = np.arange(HEIGHT, dtype=np.float32)[:, None]
_OVERSAMPLING = 3
_LATTICE = 64  # a power of two


def mix(start: Floats, end: Floats, share: ArrayLike) -> Floats:
    """Colours between two, by a number or by a map of numbers."""
    shares = np.asarray(share, np.float32)
    # Channel by channel is several times as fast as broadcasting over an axis of three.
    channels = [start[..., n] + (end[..., n] - start[..., n]) * shares for n in range(3)]
    return np.stack(channels, axis=-1, dtype=np.float32)


def ramp(values: Floats, start: Floats | float, end: Floats | float) -> Floats:
    """Rises smoothly from 0 at `start` to 1 at `end`."""
    share = np.clip((values - start) / (end - start), 0, 1)
    return share * share * (3 - 2 * share)


def below(outline: Floats | float) -> Floats:
    """The smooth-edged mask of all that lies under a line."""
    return np.clip((Y - outline) * 0.8 + 0.5, 0, 1).astype(np.float32)


class Pen:
    """Draws the shapes of one mask, in the canvas's coordinates."""

    def __init__(self) -> None:
        self.mask = Image.new("L", (WIDTH * _OVERSAMPLING, HEIGHT * _OVERSAMPLING))
        self._draw = ImageDraw.Draw(self.mask)

    def polygon(self, corners: ArrayLike) -> None:
        self._draw.polygon((np.asarray(corners) * _OVERSAMPLING).ravel().tolist(), 255)

    def disc(self, x: float, y: float, radius: float, flatten: float = 1) -> None:
        box = np.array([x - radius, y - radius * flatten, x + radius, y + radius * flatten])
        self._draw.ellipse((box * _OVERSAMPLING).tolist(), 255)

    def stroke(self, path: ArrayLike, first_width: float, last_width: float) -> None:
        """A tapering line with round ends."""
        points = np.asarray(path, float)
        along = np.gradient(points, axis=0)
        across = along[:, ::-1] * (1, -1) / np.linalg.norm(along, axis=1, keepdims=True)
        across *= np.linspace(first_width, last_width, len(points))[:, None] / 2
        self.polygon(np.vstack([points + across, (points - across)[::-1]]))
        self.disc(*points[0], first_width / 2)
        self.disc(*points[-1], last_width / 2)


class Canvas:
    def __init__(self, rng: np.random.Generator, light: Light) -> None:
        self.rng, self.light = rng, light
        self.pixels = np.zeros((HEIGHT, WIDTH, 3), np.float32)
        self.horizon = int(rng.uniform(0.52, 0.66) * HEIGHT)
        self.sun_x = rng.uniform(0.18, 0.82) * WIDTH

    def pick(self, colours: str) -> str:
        return str(self.rng.choice(colours.split()))

    def chance(self, probability: float) -> bool:
        return bool(self.rng.random() < probability)

    def lit(self, colour: str, distance: float, sunshine: float = 1) -> Floats:
        """How a surface looks in this light, at a distance from 0 (here) to 1 (lost in haze)."""
        falling = mix(self.light.shade, self.light.sun, sunshine)
        surface = mix(np.full(3, rgb(colour).mean()), rgb(colour), self.light.vividness)
        return mix(surface * falling, self.light.haze, distance)

    def paint(self, colour: Floats, mask: Floats) -> None:
        """Lay a colour, or a picture of colours, on through a mask (height, width)."""
        rows = np.flatnonzero(mask.any(axis=1))
        if len(rows):
            band = slice(rows[0], rows[-1] + 1)
            colours = np.broadcast_to(colour, self.pixels.shape)
            self.pixels[band] = mix(self.pixels[band], colours[band], mask[band])

    @contextmanager
    def pen(self, colour: Floats, opacity: float = 1) -> Iterator[Pen]:
        pen = Pen()
        yield pen
        self.paint(colour, np.asarray(pen.mask.reduce(_OVERSAMPLING), np.float32) * (opacity / 255))

    def wander(self, wavelength: float, octaves: int = 3) -> Floats:
        """A random smooth line across the picture, mostly within -1..1. Shape (width,)."""
        return self.noise(X / wavelength, np.zeros(1, np.float32), octaves)

    def noise(self, u: Floats, v: Floats, octaves: int = 3) -> Floats:
        """Fractal value noise at the points (u, v), with features about one unit across."""
        lattice = self.rng.uniform(-1, 1, (_LATTICE, _LATTICE)).astype(np.float32)
        u, v = u.astype(np.float32), v.astype(np.float32)
        return sum(
            (_sampled(lattice, u * 2**n + 17.3 * n, v * 2**n + 5.7 * n) / 2**n)
            for n in range(octaves)
        ) / np.float32(1.2)

    def image(self) -> Image.Image:
        return Image.fromarray(np.rint(self.pixels.clip(0, 1) * 255).astype(np.uint8))


def gradient(colours: Sequence[Floats], stops: Sequence[float]) -> Floats:
    """Colours from top to bottom. Shape (height, 1, 3)."""
    channels = [np.interp(Y, stops, channel) for channel in np.transpose(colours)]
    return np.stack(channels, axis=-1).astype(np.float32)


def _sampled(lattice: Floats, u: Floats, v: Floats) -> Floats:
    left, top = np.floor(u), np.floor(v)
    across, down = ramp(u - left, 0, 1), ramp(v - top, 0, 1)
    column, row = left.astype(np.int32), top.astype(np.int32)

    def along(rows: Ints) -> Floats:
        cell = rows * _LATTICE + column
        start = lattice.take(cell & (lattice.size - 1))
        return start + (lattice.take((cell + 1) & (lattice.size - 1)) - start) * across

    upper = along(row)
    return upper + (along(row + 1) - upper) * down
