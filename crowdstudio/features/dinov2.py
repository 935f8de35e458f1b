"""The DINOv2 ViT-S/14 image encoder (Oquab et al. 2023), run in numpy."""

from collections.abc import Mapping
from typing import ClassVar, NamedTuple, Self

import numpy as np
from PIL import Image

from crowdstudio.data import Floats
from crowdstudio.features.hub import load_weights
from crowdstudio.progress import Progress

_PATCH, _WIDTH, _HEADS, _LAYERS = 14, 384, 6, 12
_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_SPREAD = np.array([0.229, 0.224, 0.225], np.float32)


class _Linear(NamedTuple):
    weight: Floats  # (inputs, outputs)
    bias: Floats  # (outputs,)

    def __call__(self, rows: Floats) -> Floats:
        result = rows @ self.weight
        result += self.bias
        return result

    def after_scaling(self, scale: Floats, shift: Floats) -> "_Linear":
        """The one map that equals `self(rows * scale + shift)`."""
        return _Linear(scale[:, None] * self.weight, shift @ self.weight + self.bias)

    def times(self, scale: Floats | float) -> "_Linear":
        return _Linear(self.weight * scale, self.bias * scale)


class _Block(NamedTuple):
    """One transformer layer, with its norms' and its residuals' scales folded into the weights."""

    queries_keys_values: _Linear
    mix: _Linear
    widen: _Linear
    narrow: _Linear


class Dinov2:
    """Describes a picture by the class token of the last layer."""

    name: ClassVar[str] = "dinov2"
    version: ClassVar[int] = 1
    side: ClassVar[int] = 8 * _PATCH
    dimensions: ClassVar[int] = _WIDTH

    def __init__(self, weights: Mapping[str, Floats]) -> None:
        self._patches = _linear(weights, "embeddings.patch_embeddings.projection")
        positions = weights["embeddings.position_embeddings"][0]
        self._class_token = weights["embeddings.cls_token"][0, 0] + positions[0]
        self._positions = _regridded(positions[1:], self.side // _PATCH)
        self._blocks = [_block(weights, f"encoder.layer.{n}") for n in range(_LAYERS)]
        self._scale, self._shift = weights["layernorm.weight"], weights["layernorm.bias"]

    @classmethod
    def load(cls, progress: Progress) -> Self:
        return cls(load_weights(progress))

    def prepare(self, image: Image.Image) -> Floats:
        """Normalised pixels (side, side, 3). Nothing is cropped, since a tag may be at an edge."""
        square = image.resize((self.side, self.side), Image.Resampling.BICUBIC)
        return (np.asarray(square, np.float32) / 255 - _MEAN) / _SPREAD

    def describe(self, prepared: Floats) -> Floats:
        """Features (n, dimensions) of prepared images (n, side, side, 3)."""
        n_images = len(prepared)
        tokens = self._embedded(prepared)
        for block in self._blocks:
            attended = _attention(block.queries_keys_values(_standardised(tokens)), n_images)
            if block is self._blocks[-1]:  # from here on only the class tokens matter
                step = len(tokens) // n_images
                tokens, attended = tokens[::step], attended[::step]
            tokens += block.mix(attended)
            tokens += block.narrow(_gelu(block.widen(_standardised(tokens))))
        return _standardised(tokens) * self._scale + self._shift

    def _embedded(self, prepared: Floats) -> Floats:
        """Each image's class token and patch tokens, as rows (n * tokens, width)."""
        n_images, grid = len(prepared), self.side // _PATCH
        patches = prepared.reshape(n_images, grid, _PATCH, grid, _PATCH, 3)
        patches = patches.transpose(0, 1, 3, 5, 2, 4).reshape(n_images * grid**2, -1)
        tokens = np.empty((n_images, 1 + grid**2, _WIDTH), np.float32)
        tokens[:, 0] = self._class_token
        tokens[:, 1:] = self._patches(patches).reshape(n_images, -1, _WIDTH) + self._positions
        return tokens.reshape(-1, _WIDTH)


def _linear(weights: Mapping[str, Floats], name: str) -> _Linear:
    weight = weights[f"{name}.weight"]
    return _Linear(weight.reshape(len(weight), -1).T, weights[f"{name}.bias"])


def _block(weights: Mapping[str, Floats], layer: str) -> _Block:
    def linear(name: str) -> _Linear:
        return _linear(weights, f"{layer}.{name}")

    def norm(name: str) -> tuple[Floats, Floats]:
        return weights[f"{layer}.{name}.weight"], weights[f"{layer}.{name}.bias"]

    parts = (
        linear("attention.attention.query").times((_WIDTH // _HEADS) ** -0.5),
        linear("attention.attention.key"),
        linear("attention.attention.value"),
    )
    together = _Linear(np.hstack([p.weight for p in parts]), np.hstack([p.bias for p in parts]))
    return _Block(
        together.after_scaling(*norm("norm1")),
        linear("attention.output.dense").times(weights[f"{layer}.layer_scale1.lambda1"]),
        linear("mlp.fc1").after_scaling(*norm("norm2")),
        linear("mlp.fc2").times(weights[f"{layer}.layer_scale2.lambda1"]),
    )


def _regridded(positions: Floats, grid: int) -> Floats:
    """Position embeddings (old * old, width) for a smaller grid, by PyTorch's bicubic rule."""
    old = round(len(positions) ** 0.5)
    centres = (np.arange(grid) + 0.5) * old / grid - 0.5
    gap = np.abs(centres[:, None] - np.arange(old))
    near = (1.25 * gap - 2.25) * gap**2 + 1
    far = -0.75 * (((gap - 5) * gap + 8) * gap - 4)
    kernel = np.select([gap <= 1, gap < 2], [near, far]).astype(np.float32)
    square = positions.reshape(old, old, _WIDTH)
    return np.einsum("ya,xb,abw->yxw", kernel, kernel, square, optimize=True).reshape(-1, _WIDTH)


def _standardised(rows: Floats) -> Floats:
    centred = rows - rows.mean(axis=1, keepdims=True)
    centred /= np.sqrt(np.vecdot(centred, centred)[:, None] / _WIDTH + 1e-6)
    return centred


def _attention(projected: Floats, n_images: int) -> Floats:
    """From queries, keys and values (n * tokens, 3 * width) to (n * tokens, width)."""
    heads = projected.reshape(n_images, -1, 3, _HEADS, _WIDTH // _HEADS)
    queries, keys, values = heads.transpose(2, 0, 3, 1, 4)
    scores = keys @ queries.mT
    scores -= scores.max(axis=-2, keepdims=True)
    # The floor keeps denormal numbers, which are slow, out of the product.
    np.exp(np.maximum(scores, -40, out=scores), out=scores)
    scores /= scores.sum(axis=-2, keepdims=True)
    return (scores.mT @ values).transpose(0, 2, 1, 3).reshape(-1, _WIDTH)


def _gelu(values: Floats) -> Floats:
    """The tanh form, in place: numpy has no fast erf."""
    gate = values * values
    gate *= 0.0356774
    gate += 0.7978846
    gate *= values
    np.tanh(gate, out=gate)
    gate += 1
    values *= gate
    values *= 0.5
    return values
