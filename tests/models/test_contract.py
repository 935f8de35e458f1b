"""What every registered model promises, whatever it is inside."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from crowdstudio.data import Answers, Decisions, Source
from crowdstudio.data.names import positions
from crowdstudio.data.settings import settings_of
from crowdstudio.errors import ModelError
from crowdstudio.models import MODEL_NAMES, make_model
from crowdstudio.progress import Cancelled
from tests.crowds import simulated, written
from tests.models.cases import featured, from_signs

COUNTERS = {"mv", "any"}  # they learn nothing


@pytest.fixture(params=MODEL_NAMES)
def model(request):
    return make_model(request.param)


@pytest.fixture(params=[False, True], ids=["tags", "exclusive"])
def exclusive(request):
    return request.param


@cache
def crowd(exclusive=False):
    return simulated(n_items=120, exclusive=exclusive)


@cache
def fitted(model, exclusive=False):
    return model.fit(crowd(exclusive).dataset)


def rows_of(dataset):
    """A dataset of complete answers as rows for `written`."""
    answers, labels = dataset.answers, np.array(dataset.labels)
    return [
        (dataset.items[item], dataset.workers[worker], "|".join(labels[signs > 0]))
        for item, worker, signs in zip(answers.item, answers.worker, answers.signs(), strict=True)
    ]


def rewritten(dataset, rows, **options):
    """A dataset of `rows`, whose items keep the features that they have in `dataset`."""
    result = written(*rows, **options)
    return featured(result, dataset.features.values[positions(result.items, dataset.items)])


def assert_chances(values, shape):
    assert values.shape == shape
    assert ((values >= 0) & (values <= 1)).all()


def sound_fit(model, dataset, warm_start=None):
    """Fit, and try everything that a fit offers. numpy's warnings are errors in this suite."""
    fit = model.fit(dataset, warm_start=warm_start)
    n_labels = dataset.n_labels
    assert fit.matches(dataset)
    assert_chances(fit.posterior, dataset.shape)
    assert_chances(fit.prior, dataset.shape)
    assert_chances(fit.hit_rate, (dataset.n_workers, n_labels))
    assert_chances(fit.false_rate, (dataset.n_workers, n_labels))
    assert np.isfinite(fit.history).all()

    items = np.arange(dataset.n_items)[:5]
    for worker in range(dataset.n_workers)[-2:]:
        assert_chances(fit.expertise(dataset, worker), dataset.shape)
        for rates in fit.yes_rates(dataset, items, np.full(len(items), worker)):
            assert_chances(rates, (len(items), n_labels))
    for rates in fit.yes_rates(dataset, items[:0], items[:0]):
        assert rates.shape == (0, n_labels)
    for item in (0, dataset.n_items - 1):
        evidence = fit.evidence(dataset, item)
        assert evidence.base.shape == evidence.image.shape == (n_labels,)
        assert evidence.answers.shape == (dataset.answers_per_item[item], n_labels)
        assert all(np.isfinite(part).all() for part in evidence)
    if dataset.features is not None:
        assert_chances(fit.predict(dataset.features.values[items]), (len(items), n_labels))
    return fit


def test_describes_itself(model):
    assert make_model(model.name, **model.settings) == model
    assert model.title and model.objective
    assert model.summary.endswith(".")
    for setting in settings_of(model).values():
        assert setting.help.endswith(".")
        assert setting.parse(setting.default) == setting.default


def test_recovers_the_truth_of_an_easy_crowd(model, exclusive):
    study = crowd(exclusive)
    posterior = sound_fit(model, study.dataset).posterior
    present, absent = posterior[study.truth.values], posterior[~study.truth.values]
    assert (present[:, None] > absent).mean() > 0.8


def test_same_input_same_output(model, exclusive):
    again = model.fit(simulated(n_items=120, exclusive=exclusive).dataset)
    np.testing.assert_array_equal(again.posterior, fitted(model, exclusive).posterior)
    assert again.history == fitted(model, exclusive).history


def test_row_order_does_not_matter(model):
    dataset = crowd().dataset
    backward = rewritten(dataset, rows_of(dataset)[::-1])
    np.testing.assert_array_equal(model.fit(backward).posterior, fitted(model).posterior)


def test_only_the_last_of_repeated_answers_counts(model):
    dataset = crowd().dataset
    rows = rows_of(dataset)
    repeated = rewritten(dataset, [(item, worker, "l0|l3") for item, worker, _ in rows] + rows * 2)
    np.testing.assert_array_equal(model.fit(repeated).posterior, fitted(model).posterior)


def test_leaves_its_input_alone(model):
    dataset = simulated(n_items=120).dataset
    earlier = model.fit(dataset)
    arrays = [dataset.features.values, dataset.answers.item, dataset.tally.item_ticks]
    arrays += earlier.state.values()
    before = [np.copy(values) for values in arrays]
    model.fit(dataset, warm_start=earlier)
    for now, then in zip(arrays, before, strict=True):
        np.testing.assert_array_equal(now, then)


def test_plots_its_history_as_it_goes(model):
    steps = []
    fit = model.fit(crowd().dataset, steps.append)
    assert [step.value for step in steps if step.value is not None] == list(fit.history)
    assert fit.history or model.name in COUNTERS


@pytest.mark.parametrize("moment", ["start", "first round"])
def test_cancelling_stops_it_and_spoils_nothing(model, moment):
    if moment == "first round" and model.name in COUNTERS:
        pytest.skip("has no rounds")

    def cancel(step):
        if moment == "start" or step.value is not None:
            raise Cancelled

    dataset = simulated(n_items=120).dataset
    with pytest.raises(Cancelled):
        model.fit(dataset, cancel)
    np.testing.assert_array_equal(model.fit(dataset).posterior, fitted(model).posterior)


def test_state_is_plain_arrays_and_all_that_a_fit_needs(model, exclusive, tmp_path):
    dataset, fit = crowd(exclusive).dataset, fitted(model, exclusive)
    assert all(type(values) is np.ndarray for values in fit.state.values())
    np.savez(tmp_path / "state.npz", **fit.state)
    with np.load(tmp_path / "state.npz", allow_pickle=False) as stored:
        loaded = replace(fit, model=make_model(model.name), state=dict(stored))
    for ask in (
        lambda fit: fit.expertise(dataset, 1),
        lambda fit: fit.evidence(dataset, 3).answers,
        lambda fit: fit.predict(dataset.features.values),
        lambda fit: model.fit(dataset, warm_start=fit).posterior,
    ):
        np.testing.assert_allclose(ask(loaded), ask(fit), atol=1e-4)


class TestWarmStart:
    def test_stays_where_it_was(self, model, exclusive):
        cold = fitted(model, exclusive)
        warm = model.fit(crowd(exclusive).dataset, warm_start=cold)
        assert np.abs(warm.posterior - cold.posterior).mean() < 0.02
        assert len(warm.history) <= len(cold.history)

    def test_matches_by_name(self, model):
        """Items, workers and labels all come, go and change places."""
        dataset = crowd().dataset
        rows = [
            (item, worker.replace("w3", "newcomer"), labels.replace("l1", "fresh"))
            for item, worker, labels in rows_of(dataset)[30:]
            if worker != "w0"
        ]
        changed = rewritten(dataset, rows, items=["a first"], labels=["l3", "fresh", "l2"])
        cold, warm = model.fit(changed), sound_fit(model, changed, fitted(model))
        assert np.abs(warm.posterior - cold.posterior).mean() < 0.03

    def test_from_no_answers(self, model):
        dataset = crowd().dataset
        blank = model.fit(replace(dataset, answers=Answers.empty(dataset.n_labels)))
        warm = sound_fit(model, dataset, blank)
        assert np.abs(warm.posterior - fitted(model).posterior).mean() < 0.03

    def test_after_the_features_change(self, model):
        sound_fit(model, featured(crowd().dataset), fitted(model))

    def test_from_another_model_or_kind_of_labels_is_cold(self, model):
        other = make_model("ds" if model.name != "ds" else "mv")
        for earlier in (fitted(other), fitted(model, True)):
            fit = model.fit(crowd().dataset, warm_start=earlier)
            np.testing.assert_array_equal(fit.posterior, fitted(model).posterior)


class TestDecisions:
    def test_win_over_the_crowd(self, model, exclusive):
        study, items = crowd(exclusive), np.arange(6)
        contrary = np.roll(study.truth.values[items], 1, axis=1)
        decisions = Decisions.of_items(items, contrary, Source.QUEUE)
        fit = sound_fit(model, replace(study.dataset, decisions=decisions))
        np.testing.assert_array_equal(fit.posterior[items], contrary)
        np.testing.assert_array_equal(fit.calls[items], contrary)

    def test_on_one_label_leave_the_others_open(self, model, exclusive):
        best = int(fitted(model, exclusive).posterior[0].argmax())
        whole = Decisions.of_items(np.array([0]), np.zeros((1, 4), bool), Source.GOLD)
        dataset = replace(crowd(exclusive).dataset, decisions=whole.take([best]))
        fit = sound_fit(model, dataset)
        assert fit.posterior[0, best] == 0
        if exclusive:
            assert fit.calls[0].sum() == 1

    def test_may_refuse_every_exclusive_label(self, model):
        decisions = Decisions.of_items(np.array([0]), np.zeros((1, 4), bool), Source.QUEUE)
        fit = sound_fit(model, replace(crowd(True).dataset, decisions=decisions))
        assert not fit.calls[0].any()

    def test_teach(self, model):
        """Two workers always disagree, and only the decisions can say which of them is right."""
        if model.name in COUNTERS | {"mlnb"}:
            pytest.skip("trusts all workers alike")
        rng = np.random.default_rng(0)
        truth = rng.random((120, 2)) < 0.5
        dataset = featured(from_signs([truth, ~truth]), truth + rng.normal(0, 0.3, truth.shape))
        for verdicts in (truth, ~truth):
            decisions = Decisions.of_items(np.arange(60), verdicts[:60], Source.GOLD)
            fit = model.fit(replace(dataset, decisions=decisions))
            assert (fit.calls == verdicts)[60:].mean() > 0.8

    def test_unclear_items_are_kept_out(self, model):
        dataset = crowd().dataset
        unclear = replace(dataset, decisions=Decisions(unclear=np.array([0], np.int32)))
        without = dataset.keeping(dataset.answers.item != 0)
        np.testing.assert_allclose(
            sound_fit(model, unclear).posterior[1:], model.fit(without).posterior[1:], atol=0.02
        )


def test_exclusive_labels_give_one_label_an_item(model):
    fit = fitted(model, True)
    np.testing.assert_allclose(fit.posterior.sum(axis=1), 1, atol=1e-4)
    assert (fit.calls.sum(axis=1) == 1).all()


def test_labels_may_be_declared_exclusive_against_the_answers(model):
    fit = sound_fit(model, replace(crowd().dataset, exclusive=True))
    assert (fit.calls.sum(axis=1) == 1).all()


class TestPartialAnswers:
    def test_not_asked_is_not_no(self, model):
        rows = [*rows_of(crowd().dataset)[3:], ("i0", "w0", "l0|l1")]
        others = ("w1", "w2", "w3")
        unasked = rewritten(crowd().dataset, rows + [("i0", w, "l1", "l2|l3") for w in others])
        refused = rewritten(crowd().dataset, rows + [("i0", w, "l1") for w in others])
        fit = sound_fit(model, unasked)
        assert fit.posterior[0, 0] > model.fit(refused).posterior[0, 0]
        assert not fit.evidence(unasked, 0).answers[1:, 0].any()

    def test_one_label_at_a_time(self, model, exclusive):
        study = crowd(exclusive)
        answers = study.dataset.answers
        asked = np.eye(4, dtype=np.int8)[np.arange(len(answers)) % 4]
        single = Answers.from_signs(answers.item, answers.worker, answers.signs() * asked)
        dataset = replace(study.dataset, answers=single)
        posterior, ticks = sound_fit(model, dataset).posterior, dataset.tally.item_ticks
        refused = dataset.tally.item_asked > ticks
        assert posterior[ticks > 0].mean() > posterior[refused].mean() + 0.1


@pytest.mark.parametrize("workers", [(), ("w",)], ids=["no workers", "idle workers"])
def test_no_answers(model, exclusive, workers):
    dataset = written(items="abc", workers=workers, labels=["cat", "dog"], exclusive=exclusive)
    fit = sound_fit(model, featured(dataset))
    np.testing.assert_allclose(fit.posterior, fit.prior, atol=1e-3)


@pytest.mark.parametrize("names", [{"items": "ab"}, {"labels": "ab"}])
def test_refuses_data_without_items_or_labels(model, names):
    with pytest.raises(ModelError, match="There are no"):
        model.fit(written(**names))


class TestFeatures:
    def test_none_fits_or_says_so(self, model):
        dataset = replace(crowd().dataset, features=None)
        if model.needs_features:
            with pytest.raises(ModelError, match="needs features"):
                model.fit(dataset)
        else:
            sound_fit(model, dataset)

    @pytest.mark.parametrize(
        "spoil",
        [
            pytest.param(lambda x: np.where(np.arange(120)[:, None] % 3, x, np.nan), id="some"),
            pytest.param(lambda x: x * np.nan, id="all missing"),
            pytest.param(lambda x: np.c_[x, np.full(120, 7)], id="one constant"),
            pytest.param(np.ones_like, id="all constant"),
            pytest.param(lambda x: x * 1e7 + 5e6, id="millions"),
            pytest.param(lambda x: x[:, :1], id="one"),
            pytest.param(lambda x: np.tile(x, 12), id="more than items"),
        ],
    )
    def test_awkward(self, model, spoil):
        dataset = crowd().dataset
        fit = sound_fit(model, featured(dataset, spoil(dataset.features.values)))
        ticks = dataset.tally.item_ticks
        assert fit.posterior[ticks == 3].mean() > fit.posterior[ticks == 0].mean()

    def test_predict_new_items(self, model):
        if not model.needs_features and model.name != "jam":
            pytest.skip("reads no features")
        study = crowd()
        dataset = study.dataset.keeping(study.dataset.answers.item < 90)
        chances, truth = (
            model.fit(dataset).predict(dataset.features.values[90:]),
            study.truth.values,
        )
        assert (chances[truth[90:], None] > chances[~truth[90:]]).mean() > 0.75


def test_an_item_without_answers_gets_its_prior(model, exclusive):
    dataset = crowd(exclusive).dataset
    fit = sound_fit(model, dataset.keeping(dataset.answers.item != 0))
    np.testing.assert_allclose(fit.posterior[0], fit.prior[0], atol=0.02)


def test_labels_that_nobody_ticked_or_that_were_outvoted_keep_their_columns(model):
    dataset = crowd().dataset
    (item, worker, _), *rows = rows_of(dataset)
    fit = sound_fit(model, rewritten(dataset, [(item, worker, "once"), *rows], labels=["never"]))
    assert not fit.calls[:, fit.labels.index("never")].any()
    assert not fit.calls[1:, fit.labels.index("once")].any()


def test_a_tie_is_called_the_same_way_every_time(model):
    rows = [("a", "w1", "cat"), ("a", "w2", "")]
    first, second = (sound_fit(model, featured(written(*order))) for order in (rows, rows[::-1]))
    np.testing.assert_array_equal(first.calls, second.calls)
    assert 0.05 < first.posterior[0, 0] < 0.95


def test_unseen_items_do_not_count_against_a_worker(model):
    study = crowd()
    labels, truth = np.array(study.dataset.labels), study.truth.values
    perfect = [(f"i{n}", "x perfect", "|".join(labels[truth[n]])) for n in range(5)]
    fit = sound_fit(model, rewritten(study.dataset, rows_of(study.dataset) + perfect))
    assert fit.hit_rate[-1].mean() > 0.6 > 0.3 > fit.false_rate[-1].mean()


AWKWARD = {
    "one answer": [("a", "w", "cat")],
    "one item": [("a", "v", "cat|dog"), ("a", "w", "cat"), ("a", "x", "")],
    "one worker": [("a", "w", "cat"), ("b", "w", "dog"), ("c", "w", "cat|dog")],
    "one label": [("a", "v", "cat"), ("a", "w", "cat"), ("b", "v", ""), ("b", "w", "cat")],
    "no item twice": [("a", "v", "cat"), ("b", "w", "dog"), ("c", "x", "cat")],
    "a lone worker": [("a", "v", "cat"), ("a", "w", "cat|dog"), ("b", "lone", "dog")],
    "every tick": [(item, worker, "cat|dog") for item in "abc" for worker in "vw"],
    "no tick": [(item, worker, "", "cat|dog") for item in "abc" for worker in "vw"],
    "200 labels": [
        (f"i{n % 9}", f"w{n % 4}", "|".join(map(str, range(n, 200, 36)))) for n in range(36)
    ],
}


@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_crowds(model, case):
    sound_fit(model, featured(written(*AWKWARD[case])))


def test_two_thousand_unanimous_answers(model, exclusive):
    rows = [("a", f"w{n}", "cat") for n in range(2000)] + [("b", f"w{n}", "dog") for n in range(3)]
    fit = sound_fit(model, featured(written(*rows, exclusive=exclusive)))
    assert fit.calls[0].tolist() == [True, False]
