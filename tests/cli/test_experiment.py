from pathlib import Path
from xml.etree import ElementTree

import pytest
from PIL import Image

from crowdstudio.lab import reading

QUICK = ("--jobs", 1, "--repeats", 2, "--models", "mv,any")


@pytest.fixture
def folder(run, tmp_path):
    """A folder that holds one data set."""
    tiny = tmp_path / "data" / "tiny"
    tiny.mkdir(parents=True)
    rows = (f"i{n},{('cat', 'dog', 'cat|dog')[n % 3]}" for n in range(30))
    (tiny / "truth.csv").write_text("\n".join(["item,labels", *rows]))
    run(
        "simulate",
        "--truth",
        tiny / "truth.csv",
        "--set",
        "regional=0",
        "--out",
        tiny / "answers.csv",
    )
    return tiny.parent


def test_it_prints_tables_and_says_what_it_scored_against(run, folder):
    outcome = run("experiment", "models", folder / "tiny" / "answers.csv", *QUICK)
    assert "held-out answers" in outcome.out
    assert "| Majority vote | 0." in outcome.out
    again = run("experiment", "models", folder / "tiny" / "answers.csv", *QUICK)
    assert again.out == outcome.out
    assert "4 of 4 trials come from" in again.err
    assert not run("experiment", "models", folder / "tiny" / "answers.csv", *QUICK, "--fresh").err


@pytest.mark.parametrize("vary", ["", 'vary.name = "answers_per_item"'])
def test_it_writes_scores_tables_and_figures(run, folder, vary):
    Path("mine.toml").write_text(f'title = "$^$ <b>"\ndata = ["tiny"]\n{vary}')
    outcome = run("experiment", "mine.toml", folder, *QUICK, "--out", "out")
    assert "against the truth" in outcome.out
    assert Path("out/tables.md").read_text("utf-8") == outcome.out
    header, *scores = Path("out/scores.csv").read_text().splitlines()
    assert header == "data,condition,arm,x,repeat,metric,value"
    assert len(scores) == (12 if vary else 4)
    with Image.open("out/macro_f1.png") as figure:
        assert figure.width > 600
    assert ElementTree.parse("out/macro_f1.svg").getroot().tag.endswith("svg")


def test_papers_runs_every_protocol_that_names_its_data(run, folder, tmp_path, monkeypatch):
    for name, data in {"li-a": '["tiny"]', "li-b": '["tiny"]', "general": "[]"}.items():
        (tmp_path / f"{name}.toml").write_text(f'data = {data}\narms = ["mv"]\nrepeats = 1')
    monkeypatch.setattr(reading, "_FOLDER", tmp_path)
    outcome = run("experiment", "papers", folder, "--jobs", 1, "--out", "out")
    assert outcome.status == 0, outcome.err
    assert sorted(path.parent.name for path in Path("out").glob("*/scores.csv")) == ["li-a", "li-b"]
    assert "1 of 1 trials come from" in outcome.err  # what two protocols share is run once


def test_a_simulated_crowd_is_called_simulated(run, folder):
    outcome = run("experiment", "models", folder, "--sets", "tiny", "--crowd", "mix", *QUICK)
    assert "The crowd is simulated" in outcome.out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("li-table-1", "data"), "emotions: is not a folder with answers.csv or truth.csv"),
        (("models", "data/tiny/answers.csv", "--sets", "tiny"), "Give only that folder"),
        (("papers", "data", "--models", "mv"), "one protocol at a time"),
        (("models", "--truth", "data/tiny/truth.csv"), "--crowd mix"),
        (("li-active-1", "data/tiny/answers.csv"), "needs features"),
        (("models", "data/tiny/answers.csv", "--repeats", 0), "repeats cannot be 0"),
        (("models", "data/tiny/answers.csv", "--out", "data/tiny/truth.csv"), "cannot be written"),
    ],
)
def test_a_mistake_is_one_message(run, folder, arguments, message):
    outcome = run("experiment", *arguments, "--jobs", 1)
    assert outcome.status == 2
    assert message in outcome.err
