"""Whole pictures, composed to show a given set of labels."""

from collections.abc import Set

import numpy as np
from PIL import Image

from scripts.landscapes import land, plants, sky, water
from scripts.landscapes.canvas import HEIGHT, WIDTH, Canvas, X
from scripts.landscapes.light import DAYS, NIGHTS, SUNSETS, rgb

LABELS = ("desert", "beach", "sea", "mountain", "tree", "sunset")

# Each kind of ground: its labels, its share of the pictures, and how often it has the others.
_GROUNDS = (
    ({"desert"}, 0.24, {"mountain": 0.3, "tree": 0.18, "sunset": 0.32}),
    ({"beach", "sea"}, 0.22, {"mountain": 0.25, "tree": 0.45, "sunset": 0.32}),
    ({"sea"}, 0.2, {"mountain": 0.42, "tree": 0.22, "sunset": 0.42}),
    (set(), 0.34, {"mountain": 0.6, "tree": 0.72, "sunset": 0.3}),
)


def choose_labels(rng: np.random.Generator) -> set[str]:
    ground, _, extras = _GROUNDS[rng.choice(len(_GROUNDS), p=[share for _, share, _ in _GROUNDS])]
    labels = ground | {label for label, chance in extras.items() if rng.random() < chance}
    return labels if labels - {"sunset"} else labels | {"tree"}  # bare hills make a dull picture


def draw(labels: Set[str], rng: np.random.Generator) -> Image.Image:
    lights = SUNSETS if "sunset" in labels else NIGHTS if rng.random() < 0.12 else DAYS
    light = lights[rng.integers(len(lights))]
    if "desert" in labels and lights is DAYS:
        light = light._replace(haze=rgb("f0dcc4"), shade=rgb("a08a9c"))  # dust in the air
    canvas = Canvas(rng, light)
    side = 1 if canvas.sun_x < WIDTH / 2 else -1  # tall things leave the sun free
    _sky(canvas, "sunset" in labels, lights is NIGHTS, "mountain" in labels)
    if "mountain" in labels:
        rocks = "b9744e a8694f" if "desert" in labels else "7d8497 8a8391 6c8088"
        snowy = not labels & {"desert", "beach"} and canvas.chance(0.8)
        aside = "sunset" in labels or "beach" in labels
        spread = sorted((0.5 - 0.1 * side, 0.5 + 0.7 * side)) if aside else (-0.2, 1.2)
        land.mountains(canvas, canvas.pick(rocks), snowy, (spread[0], spread[1]))
    if "sea" in labels:
        water.sea(canvas, glitter=0 if lights is DAYS else 0.9)
        _coast(canvas, labels, side)
    elif "desert" in labels:
        _desert(canvas, labels, side)
    else:
        _hills(canvas, "tree" in labels, side)
    return canvas.image()


def _sky(canvas: Canvas, sunset: bool, night: bool, mountains: bool) -> None:
    rng = canvas.rng
    sky.clear_sky(canvas)
    if sunset:
        sky.sun(canvas, rng.uniform(18, 60) + 30 * mountains, rng.uniform(20, 38), "fff3c8", 0.9)
    elif night:
        sky.stars(canvas)
        sky.sun(canvas, canvas.horizon * rng.uniform(0.65, 0.82), 17, "eef4ff", 0.45)
    elif canvas.chance(0.3):
        sky.sun(canvas, canvas.horizon * rng.uniform(0.7, 0.85), 15, "fffdf0", 0.7)
    if not (sunset or night) and canvas.chance(0.55):
        sky.heaped_clouds(canvas)
    elif canvas.chance(0.3 if night else 0.85):
        sky.cloud_sheet(canvas)
    if not night and canvas.chance(0.3):
        sky.birds(canvas)


def _flank(canvas: Canvas, side: int, count: int) -> list[int]:
    """Columns near the left (-1) or the right (1) edge, well apart."""
    shares = np.linspace(0.43, 0.2, count) + canvas.rng.uniform(-0.04, 0.04, count)
    return [int((0.5 + side * share) * WIDTH) for share in shares]


def _coast(canvas: Canvas, labels: Set[str], side: int) -> None:
    rng = canvas.rng
    if canvas.chance(0.3 if "beach" in labels else 0.75):
        water.boat(canvas, -side)
    if "beach" in labels:
        shore = water.beach(canvas, side)
        columns = _flank(canvas, side, rng.integers(2, 4))
        feet = [(x, shore[x] + (HEIGHT - shore[x]) * rng.uniform(0.5, 0.85)) for x in columns]
        if "tree" in labels:
            plants.palms(canvas, [(x, y, rng.uniform(170, 300)) for x, y in feet], 0)
        elif canvas.chance(0.7):
            water.parasol(canvas, *feet.pop())
        plants.grass(canvas, [(x, y + 4, rng.uniform(16, 30)) for x, y in feet], "6f8a45")
    elif "tree" in labels:
        inland = 0.5 + side * (X / WIDTH - 0.5)
        bank = HEIGHT + 90 - 185 * inland**1.2 + 9 * canvas.wander(70, 4)
        land.hill(canvas, bank, "2f5d45", 0)
        places = [(x, bank[x] + 8, rng.uniform(110, 250)) for x in _flank(canvas, side, 4)]
        plants.pines(canvas, places, "245c48", 0)


def _desert(canvas: Canvas, labels: Set[str], side: int) -> None:
    rng, room = canvas.rng, HEIGHT - canvas.horizon
    rocky = canvas.chance(0.4)
    sand = canvas.pick("e79b5c dd8a52" if rocky else "f7bd6e f2a85a f5cd8c ee9a55")
    if rocky and "mountain" not in labels:
        land.mesas(canvas, "c9683f", 0.55, 65)
        land.mesas(canvas, "c9683f", 0.15, 125)
    for share, size, distance in (
        (0.06, 13, 0.5),
        (0.24, 26, 0.3),
        (0.52, 48, 0.12),
        (0.92, 75, 0),
    ):
        level = canvas.horizon + share * room
        if rocky:
            ground = land.hill_line(canvas, level - size / 2, size / 5)
            land.hill(canvas, ground, sand, distance * 0.7)
        else:
            ground = land.dune(canvas, level, size, sand, distance)
        if rocky and size > 20:
            columns = rng.integers(20, WIDTH - 20, 7)
            spots = [(x, ground[x] + rng.uniform(0.1, 0.5) * size) for x in columns]
            plants.grass(canvas, [(x, y, size / 3.5) for x, y in spots], "8a7a48")
            tall = [(x, y, size * rng.uniform(0.9, 1.7)) for x, y in spots[: rng.integers(1, 3)]]
            plants.cacti(canvas, tall, distance)
    if "tree" in labels:
        feet = [(x, min(ground[x] + 25, HEIGHT - 8)) for x in _flank(canvas, side, 3)]
        plants.palms(canvas, [(x, y, rng.uniform(110, 220)) for x, y in feet], 0)
        plants.grass(canvas, [(x, y + 4, 22) for x, y in feet], "6f8a45")


def _hills(canvas: Canvas, wooded: bool, side: int) -> None:
    rng, room = canvas.rng, HEIGHT - canvas.horizon
    coniferous = canvas.chance(0.58)
    turf = canvas.pick("5f9e5a 4c8f62 7aa850" if coniferous else "8fbf4d a9c455 d2b95a 79b356")
    leaves = canvas.pick("2a6b52 1f5f55" if coniferous else "5c9e3f 4a9448 e8912d d9622f f5a9bf")
    trees = plants.pines if coniferous else plants.leafy_trees
    for share, size, distance in ((0, 16, 0.56), (0.2, 30, 0.38), (0.45, 56, 0.2)):
        ground = land.hill_line(canvas, canvas.horizon + share * room + 4, 16 + size / 2.5)
        if wooded:
            thicket = np.exp(2.5 * canvas.wander(170, 2).astype(float))
            count = (2400 if coniferous else 520) // size
            columns = rng.choice(WIDTH, count, p=thicket / thicket.sum())
            places = [(x, ground[x] + 3, size * rng.uniform(0.65, 1.3)) for x in columns]
            trees(canvas, places, leaves, distance)
        land.hill(canvas, ground, turf, distance)
    ground = land.hill_line(canvas, canvas.horizon + 0.74 * room, 26)
    land.hill(canvas, ground, turf, 0)
    if canvas.chance(0.4 if wooded else 0.9):
        plants.flowers(canvas, ground)
    if wooded:
        for x in _flank(canvas, side, 3)[:: -1 if coniferous else -3]:
            trees(canvas, [(x, ground[x] + 14, rng.uniform(180, 290))], leaves, 0)
