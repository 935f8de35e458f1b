"""The times of day that a picture can have."""

from typing import NamedTuple

import numpy as np
from PIL import ImageColor

from crowdstudio.data import Floats


def rgb(colour: str) -> Floats:
    return np.array(ImageColor.getrgb(f"#{colour}"), np.float32) / 255


class Light(NamedTuple):
    sky: list[Floats]  # from the zenith to the horizon
    sun: Floats  # what falls on a lit slope
    shade: Floats  # what falls on a slope that faces away
    haze: Floats  # what distance fades to
    cloud: Floats
    cloud_shade: Floats
    water: Floats
    vividness: float  # how much of their own colour things keep


def _light(sky: str, rest: str, vividness: float = 1) -> Light:
    return Light([rgb(stop) for stop in sky.split()], *map(rgb, rest.split()), vividness)


DAYS = (
    _light("1f6fc9 4b9fe3 97cff2 dff1f7", "fffbf0 7f8fbd b5d6ec ffffff b9cde6 0b6ea6"),
    _light("2a93c9 62c0dd aae3e6 fbf4dc", "fff8e4 7c98b4 b9dfe0 fffdf4 b5d6e0 07839e"),
    _light("4a72c4 82a7e2 c3d3f0 fbe9e0", "fff3e6 8a88ba c6cfea fff8f2 bcc0e2 245fa0"),
    _light("14569f 2f86d1 76bbec c9e8fa", "ffffff 7088b8 9fc8ea ffffff aac4e4 075a96"),
    _light("5d9db8 93c3cd cfe3d8 f8f0d2", "fff2d2 7d9aa4 c5dbd2 fffaea b3c9cb 1f7486"),
)
SUNSETS = (
    _light("2b2560 8a3f86 ee6a6a ffc46b", "f59a78 4a3570 d9708a ffb78a 7a3f7c 2d2560", 0.4),
    _light("1d3a63 5c6a97 ee9470 ffd98a", "f7ac72 454574 dc9580 ffc490 6b5680 1b3558", 0.4),
    _light("5c1f4d c03f4e f8803e ffd166", "f5884c 552448 e2674f ffb060 8f2f50 451c48", 0.4),
    _light("3d3f8f 9a6cb8 f79bab ffdcae", "fab0a4 5a4c8c dc9bb8 ffd0bc 9168a8 3b3f86", 0.4),
    _light("1c4c5c 5b8f8a f0b469 ffe29a", "f5b468 38505f d9a473 ffd394 6f7078 16434f", 0.4),
    _light("8a3b3b dd6b3c fba548 ffe490", "fba050 66333f ef9450 ffd283 b4533e 5f2c3c", 0.4),
)
NIGHTS = (
    _light("070d2b 12245a 25478a 5c84b8", "7f9cd6 222f63 2f5090 8fa9d8 1d2f63 081538", 0.4),
    _light("06182b 0d3a55 1c6a7c 62aaa6", "7db4c4 1a3852 266678 8cbfc6 16405a 062336", 0.4),
)
