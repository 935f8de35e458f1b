import numpy as np

from crowdstudio.data import Truth
from crowdstudio.lab.comparison import compare
from crowdstudio.models import make_model
from tests.crowds import written


def test_differences_come_widest_first_with_who_is_closer_to_the_truth():
    # One tick among two workers on a, three on b and four on c; d is unanimous.
    rows = [
        (item, f"w{n}", "x" if n == 0 else "")
        for item, count in zip("abcd", (2, 3, 4, 1), strict=True)
        for n in range(count)
    ]
    fits = [make_model(name).fit(written(*rows)) for name in ("mv", "any")]
    truth = Truth(np.array([[1], [0], [0], [1]], bool), np.array([[1], [0], [1], [1]], bool))
    found = compare(*fits, truth)
    assert (found.items.tolist(), found.closer.tolist()) == ([2, 1, 0], [1, 0, -1])
    assert not compare(*fits).closer.any()


def test_labels_on_which_the_fits_agree_are_not_disputed():
    dataset = written(("a", "w1", "x|y"), ("a", "w2", "x"), ("a", "w3", "x"))
    assert compare(*(make_model(n).fit(dataset) for n in ("mv", "any"))).disputed(0) == ([], ["y"])
