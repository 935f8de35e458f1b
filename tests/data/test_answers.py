import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowdstudio.data import AnswerLog, Answers, Decisions, LogBuilder
from crowdstudio.data.limits import TooLargeError, check_size
from crowdstudio.data.tally import Tally
from tests.crowds import written

rows = st.lists(
    st.tuples(
        st.integers(0, 2),
        st.integers(0, 2),
        st.lists(st.sampled_from([-1, 0, 1]), min_size=3, max_size=3),
    ),
    max_size=15,
)


def answers_of(given_rows):
    signs = np.array([row[2] for row in given_rows], np.int8).reshape(-1, 3)
    return Answers.from_signs([r[0] for r in given_rows], [r[1] for r in given_rows], signs)


@given(rows)
def test_the_last_word_on_each_label_counts(given_rows):
    expected = {}
    for item, worker, signs in given_rows:
        old = expected.get((item, worker), [0, 0, 0])
        expected[item, worker] = [new or kept for new, kept in zip(signs, old, strict=True)]
    latest = answers_of(given_rows).latest()
    assert list(zip(latest.item, latest.worker, strict=True)) == sorted(expected)
    assert latest.signs().tolist() == [expected[pair] for pair in sorted(expected)]


@given(rows)
def test_tally_equals_the_dense_sums(given_rows):
    answers = answers_of(given_rows).latest()
    cube = np.zeros((3, 3, 3))
    cube[answers.item, answers.worker] = answers.signs()
    if_yes, if_no, values = np.random.default_rng(0).random((3, 3, 3))
    tally = Tally(answers, 3, 3)
    expected = ((cube > 0) * if_yes + (cube < 0) * if_no).sum(axis=1)
    np.testing.assert_allclose(tally.by_item(if_yes, if_no), expected, atol=1e-12)
    ticked, asked = tally.by_worker(values)
    np.testing.assert_allclose(ticked, ((cube > 0) * values[:, None]).sum(axis=0))
    np.testing.assert_allclose(asked, ((cube != 0) * values[:, None]).sum(axis=0))


def test_names_are_text_in_natural_order():
    dataset = written(("10", "w", "b"), ("007", "w", "a"), ("7", "w", ""), ("1e3", "w", "a"))
    assert dataset.items == ("1e3", "007", "7", "10")
    assert dataset.labels == ("a", "b")


def test_exclusive_labels_are_detected_and_can_be_overridden():
    one_each = ("a", "w", "cat"), ("b", "w", "dog")
    assert written(*one_each).exclusive
    assert not written(*one_each, exclusive=False).exclusive
    assert not written(*one_each, ("c", "w", "")).exclusive
    assert not written(one_each[0]).exclusive


def test_joined_logs_match_by_name_and_keep_not_asked():
    first, second = LogBuilder(), LogBuilder()
    first.add("a", "w1", ["cat"], [])
    second.add("a", "w2", ["dog"])
    log = AnswerLog.joined([first.build(), second.build()])
    assert log.answers.signs().tolist() == [[1, 0], [-1, 1]]
    assert log.answers.batch.tolist() == [0, 1]
    assert log.take(np.array([1])).workers == ("w2",)


def test_an_exclusive_no_shares_out_the_rest_and_a_yes_takes_all():
    posterior = np.array([[0.6, 0.3, 0.1], [0.6, 0.3, 0.1]])
    decisions = Decisions(np.array([0, 1]), np.array([0, 2]), np.array([False, True]), np.zeros(2))
    decisions.clamp(posterior, exclusive=True)
    np.testing.assert_allclose(posterior, [[0, 0.75, 0.25], [0, 0, 1]])


def test_too_many_cells_are_refused():
    check_size(100_000, 2_000, 10)
    with pytest.raises(TooLargeError, match="200,002,000 item-label cells"):
        check_size(100_001, 2_000, 10)
