import threading
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, Qt

from crowdstudio.data import Study
from crowdstudio.lab import experiment
from crowdstudio.lab.reading import read_protocol
from crowdstudio.lab.summary import tables
from crowdstudio.models import make_model
from crowdstudio.progress import Step
from tests.crowds import simulated

STUDY = simulated(n_items=60)


def opened(app, study=STUDY):
    tab = app.open(study, "experiments", images=False).protocols
    tab.setup.repeats.setValue(2)
    app.settle()
    return tab.setup, tab.results


def untick(app, arms, row):
    box = arms.visualItemRect(arms.item(row))
    app.click(arms.viewport(), QPoint(box.left() + 12, box.center().y()))


def choose(app, choice, text):
    choice.setCurrentIndex(choice.findText(text, Qt.MatchContains))
    app.settle()


def test_one_click_gives_the_numbers_that_python_gives(app):
    setup, results = opened(app)
    app.click(results.empty.button)
    protocol = replace(read_protocol("models"), repeats=2)
    expected = experiment.run(experiment.plan(protocol, {"": app.session.study}))
    for metric in ("macro_f1", "brier"):
        results.metric_choice.setCurrentIndex(protocol.metrics.index(metric))
        np.testing.assert_array_equal(
            results.sheet.table.values, tables(expected, metric)[0].values
        )
    assert results.table.model().rowCount() == 4
    assert "against the truth" in results.caption.text()
    assert (setup.run_button.text(), setup.run_button.isEnabled()) == ("Done", False)


def test_a_run_fills_in_stops_and_resumes(app, qtbot, monkeypatch):
    setup, results = opened(app)
    run_batches = experiment.run_batches

    def one_then_wait(batches, progress, jobs, scheduler):
        yield from run_batches(batches[:1], progress, 1, None)
        while not threading.Event().wait(0.01):
            progress(Step("Waiting"))

    with monkeypatch.context() as patch:
        patch.setattr(experiment, "run_batches", one_then_wait)
        qtbot.mouseClick(setup.run_button, Qt.LeftButton)
        qtbot.waitUntil(lambda: "1 of 8 trials" in results.caption.text(), timeout=60_000)
        assert (setup.run_button.text(), setup.arms.isEnabled()) == ("Stop", False)
        app.click(setup.run_button)
    assert setup.run_button.text() == "Resume"
    assert np.isnan(results.sheet.table.mean[:, 0]).tolist() == [False, True, True, True]
    app.click(setup.run_button)
    assert not np.isnan(results.sheet.table.values).any()


def test_curves_without_truth_say_what_they_score_and_export(app, tmp_path):
    setup, results = opened(app, Study(STUDY.dataset))
    choose(app, setup.choice, "answers per item")
    untick(app, setup.arms, 0)
    setup.repeats.setValue(2)
    app.settle()
    app.click(setup.run_button)
    assert "held-out answers" in results.caption.text()
    curves = results.plot.plotItem.listDataItems()
    assert [curve.getData()[0].tolist() for curve in curves] == [[1, 2, 3]] * 2

    actions = results.export_button.menu().actions()
    for action, name in zip(actions, ("a.csv", "a.png", "a.svg"), strict=True):
        app.will_pick(tmp_path / name)
        action.trigger()
        app.settle()
    assert len((tmp_path / "a.csv").read_text().splitlines()) == 1 + 2 * 3 * 2 * 3
    with Image.open(tmp_path / "a.png") as figure:
        assert figure.format == "PNG"
    assert "Majority vote" in (tmp_path / "a.svg").read_text("utf-8")


def test_a_simulated_crowd_is_set_up_saved_and_kept_out_of_the_project(app, tmp_path):
    setup, results = opened(app)
    choose(app, setup.answers, "mixed crowd")
    app.click(setup.crowd_button)
    dialog = setup.crowd_dialog
    dialog.form.editors["per_item"].setText("many")
    app.click(dialog.use_button)
    assert "per_item cannot be" in dialog.problem.text()
    dialog.form.editors["per_item"].setText("2")
    app.will_pick(tmp_path / "crowd.csv")
    app.click(dialog.save_button)
    assert len((tmp_path / "crowd.csv").read_text().splitlines()) == 121
    assert "over_tagger" in (tmp_path / "crowd_planted.csv").read_text()
    app.click(setup.run_button)
    assert "simulated" in results.caption.text()
    assert setup.planned.cases[0].condition.crowd.per_item == 2
    assert len(app.session.dataset.answers) == 180


@pytest.mark.parametrize(
    ("study", "answers", "need"),
    [
        (Study(STUDY.dataset), "mixed crowd", "truth"),
        (Study(simulated(20, per_item=1).dataset), "project", "nothing to score against"),
    ],
)
def test_what_is_missing_is_said_before_a_run(app, study, answers, need):
    setup, results = opened(app, study)
    choose(app, setup.answers, answers)
    assert need in results.empty.need.text
    assert "--" not in results.empty.need.text
    assert results.empty.button.isVisible()
    assert not setup.run_button.isEnabled()


def test_a_protocol_file_opens_and_a_broken_one_is_refused(app, tmp_path):
    setup, results = opened(app)
    app.will_pick(path := tmp_path / "mine.toml")
    path.write_text('kind = "nothing"')
    app.click(setup.open_button)
    assert "mine.toml" in str(app.errors.pop())
    path.write_text('kind = "workers"\nrepeats = 1')
    app.click(setup.open_button)
    app.click(setup.run_button)
    assert results.sheet.table.rows == STUDY.dataset.workers


def test_two_fits_are_compared_image_by_image(app):
    page = app.open(STUDY, "experiments")
    app.click(page.tabs.tabBar(), page.tabs.tabBar().tabRect(1).center())
    tab, dataset = page.two_fits, app.session.dataset
    differs = (app.session.fit.calls != make_model("mv").fit(dataset).calls).any(axis=1)
    assert sorted(tab.gallery.items) == np.flatnonzero(differs).tolist()
    tab.gallery.setFocus()
    app.key(Qt.Key_Right)
    assert tab.verdict.title.text() == dataset.items[tab.gallery.items[1]]

    choose(app, tab.filter, "first is closer")
    assert 0 < len(tab.gallery.items) < differs.sum()
    choose(app, tab.first, "Majority vote")
    assert tab.summary.text() == "They differ on 0 of 60 images."


def test_a_model_that_cannot_be_fitted_says_why(app):
    page = app.open(simulated(20, features=False), "experiments", images=False)
    page.tabs.setCurrentIndex(1)
    app.settle()
    choose(app, page.two_fits.second, "NAM")
    assert "needs features" in page.two_fits.empty.need.text
