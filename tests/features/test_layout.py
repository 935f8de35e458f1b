import numpy as np
import pytest

from crowdstudio.data import Features
from crowdstudio.features import layout
from crowdstudio.features.layout import map_points, quick_layout, refined_layout
from crowdstudio.progress import Cancelled


def clusters(n_items):
    rng = np.random.default_rng(0)
    group = np.arange(n_items) % 3
    points = 4 * rng.normal(size=(3, 20))[group] + rng.normal(size=(n_items, 20))
    return points.astype(np.float32), group


@pytest.mark.parametrize("lay_out", [quick_layout, refined_layout])
def test_like_items_lie_together_also_outside_the_sample(lay_out, monkeypatch):
    monkeypatch.setattr(layout, "_REFINED_SAMPLE", 90)
    points, group = clusters(300)
    places = lay_out(points)
    centres = np.array([places[group == number].mean(axis=0) for number in range(3)])
    assert (np.linalg.norm(places[:, None] - centres, axis=2).argmin(axis=1) == group).all()
    assert (places.min(), places.max()) == (0, 1)


@pytest.mark.parametrize("lay_out", [quick_layout, refined_layout])
@pytest.mark.parametrize(
    "points",
    [
        np.zeros((0, 2)),
        np.ones((1, 5)),
        np.full((20, 3), 7e6),
        np.full((20, 3), np.nan),
        np.arange(14.0)[:, None] * 1e6,
        np.eye(2).repeat(10, axis=0),
    ],
    ids=["none", "one", "constant", "unknown", "one column", "two kinds"],
)
def test_degenerate_points_still_get_places(lay_out, points):
    places = lay_out(points.astype(np.float32))
    assert places.shape == (len(points), 2)
    assert ((places >= 0) & (places <= 1)).all()


def test_items_without_features_stand_apart():
    points, _ = clusters(30)
    points[:4] = np.nan
    places = quick_layout(points)
    assert places[:4, 0].min() > places[4:, 0].max()


def test_a_refined_layout_is_cancelled_midway_and_cached_when_whole():
    def cancel(step):
        if step.done:
            raise Cancelled

    points, _ = clusters(30)
    with pytest.raises(Cancelled):
        refined_layout(points, cancel)
    first = refined_layout(points)
    np.testing.assert_array_equal(refined_layout(points, cancel), first)
    with pytest.raises(Cancelled):
        refined_layout(points + 1, cancel)


def test_the_posterior_stands_in_for_features_without_hiding_equal_items():
    points, _ = clusters(10)
    posterior = np.full((10, 1), 0.5, np.float32)
    assert map_points(Features(points), posterior) is points
    assert len(np.unique(quick_layout(map_points(None, posterior)), axis=0)) == 10


@pytest.mark.parametrize("lay_out", [quick_layout, refined_layout])
def test_a_plane_is_drawn_as_it_is(lay_out):
    points = np.random.default_rng(0).random((50, 2), np.float32)
    low, span = points.min(axis=0), np.ptp(points, axis=0)
    assert lay_out(points) == pytest.approx((points - low) / span, abs=1e-6)
