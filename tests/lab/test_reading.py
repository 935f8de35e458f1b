import pytest

from crowdstudio.errors import InputError
from crowdstudio.lab.experiment import plan
from crowdstudio.lab.reading import included_protocols, read_protocol
from tests.crowds import simulated


@pytest.mark.parametrize("name", included_protocols())
def test_an_included_protocol_can_be_put_to_any_data(name):
    protocol = read_protocol(name)
    assert protocol.summary
    assert protocol.special.keys() <= set(protocol.data)
    assert plan(protocol, {"mine": simulated(30)}).trials


def test_conditions_and_data_sets_add_to_the_shared_crowd():
    protocol = read_protocol("li-table-2")
    crowds = [c.crowd for c in (*protocol.conditions, *protocol.special["yeast"].conditions)]
    assert [(c.name, c.fraction, c.tags) for c in crowds] == [
        ("rankers", 0.9, 0),
        ("rankers", 0.3, 0),
        ("rankers", 0.9, 3),
        ("rankers", 0.3, 3),
    ]


def test_choosing_arms_keeps_their_settings_and_adds_other_models(protocol):
    mine = protocol('arms = [{ title = "Near", model = "nam", set.neighbours = 2 }, "ds"]')
    near, vote = mine.with_arms(["nam", "mv", "Near"]).arms
    assert (near.title, near.model.neighbours, vote.title) == ("Near", 2, "Majority vote")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("arms = [", "not valid TOML"),
        ("repeat = 3", "no key 'repeat'. Choose from title"),
        ("repeats = 0", "from 1 to 1000"),
        ('arms = "mv"', "Give a list"),
        ("arms = [3]", "cannot hold 3"),
        ('arms = ["vm"]', "no model 'vm'"),
        ('arms = ["mv", "mv"]', "same title"),
        ('arms = [{ model = "nam", neighbours = 3 }]', "in set"),
        ('arms = [{ strategy = "gain" }]', "only then"),
        ('kind = "active"\narms = [{ strategy = "yan", model = "mv" }]', "does not work with"),
        ('arms = ["mv"]\nagainst = ["ds"]', "one or two arms"),
        ('metrics = ["f2"]', "no metric 'f2'"),
        ("crowd.size = 3", "no setting 'size'"),
        ("vary.values = [0.5]", "whole numbers"),
        ('vary.name = "neighbours"', "needs a name and values"),
        ('vary = { name = "neighbours", values = [0, 5], log = true }', "above 0"),
        ('kind = "active"\nvary.name = "workers"', "varies nothing"),
        ('kind = "workers"\narms = ["mv"]', "fits no model"),
        ("on.scene.repeats = 3", "cannot change repeats"),
        ("on.scene = 3", "Give a table"),
    ],
)
def test_a_mistake_names_the_file_and_the_remedy(protocol, text, message):
    with pytest.raises(InputError, match=message) as caught:
        protocol(text)
    assert caught.value.file.endswith("mine.toml")
    assert caught.value.remedy


def test_an_unknown_name_lists_the_included_protocols():
    with pytest.raises(InputError, match="li-table-3"):
        read_protocol("table-3")
