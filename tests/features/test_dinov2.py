"""The folded, batched network against the textbook one, on random weights."""

import numpy as np
from scipy.special import erf, softmax

from crowdstudio.features import dinov2

WIDTH = 384
SHAPES = {
    **{f"attention.attention.{part}": (WIDTH, WIDTH) for part in ("query", "key", "value")},
    "attention.output.dense": (WIDTH, WIDTH),
    "mlp.fc1": (96, WIDTH),
    "mlp.fc2": (WIDTH, 96),
    "norm1": (WIDTH,),
    "norm2": (WIDTH,),
}


def random_weights(rng):
    shapes = {f"encoder.layer.{n}.{name}": shape for n in (0, 1) for name, shape in SHAPES.items()}
    shapes |= {"layernorm": (WIDTH,), "embeddings.patch_embeddings.projection": (WIDTH, 3, 14, 14)}
    weights = {
        "embeddings.cls_token": rng.normal(size=(1, 1, WIDTH)),
        # The same at every patch, so that it does not depend on the size of the grid.
        "embeddings.position_embeddings": rng.normal(size=(1, 2, WIDTH)).repeat([1, 37**2], axis=1),
    }
    for name, shape in shapes.items():
        weights[f"{name}.weight"] = rng.normal(size=shape) / np.sqrt(np.prod(shape[1:]))
        weights[f"{name}.bias"] = rng.normal(size=shape[0])
        if name[:-1].endswith("norm"):
            weights[f"{name.replace('norm', 'layer_scale')}.lambda1"] = rng.random(WIDTH)
    return {name: values.astype(np.float32) for name, values in weights.items()}


def textbook(weights, pixels):
    def linear(name, x):
        return x @ weights[f"{name}.weight"].reshape(-1, x.shape[1]).T + weights[f"{name}.bias"]

    def norm(name, x):
        x = (x - x.mean(axis=1, keepdims=True)) / np.sqrt(x.var(axis=1, keepdims=True) + 1e-6)
        return x * weights[f"{name}.weight"] + weights[f"{name}.bias"]

    planes, corners = pixels.transpose(2, 0, 1), range(0, 112, 14)
    patches = [planes[:, y : y + 14, x : x + 14].ravel() for y in corners for x in corners]
    embedded = linear("embeddings.patch_embeddings.projection", np.array(patches, float))
    x = np.vstack([weights["embeddings.cls_token"][0], embedded])
    x += weights["embeddings.position_embeddings"][0, :65]
    for layer in ("encoder.layer.0", "encoder.layer.1"):
        q, k, v = (
            np.hsplit(linear(f"{layer}.attention.attention.{part}", norm(f"{layer}.norm1", x)), 6)
            for part in ("query", "key", "value")
        )
        heads = np.hstack([softmax(q[n] @ k[n].T / 8, axis=1) @ v[n] for n in range(6)])
        mixed = linear(f"{layer}.attention.output.dense", heads)
        x += mixed * weights[f"{layer}.layer_scale1.lambda1"]
        wide = linear(f"{layer}.mlp.fc1", norm(f"{layer}.norm2", x))
        narrow = linear(f"{layer}.mlp.fc2", wide * (1 + erf(wide / 2**0.5)) / 2)
        x += narrow * weights[f"{layer}.layer_scale2.lambda1"]
    return norm("layernorm", x)[0]


def test_it_computes_a_vision_transformer(monkeypatch):
    monkeypatch.setattr(dinov2, "_LAYERS", 2)
    rng = np.random.default_rng(0)
    weights, pixels = random_weights(rng), rng.standard_normal((2, 112, 112, 3), np.float32)
    wanted = [textbook(weights, image) for image in pixels]
    np.testing.assert_allclose(dinov2.Dinov2(weights).describe(pixels), wanted, atol=3e-3)
