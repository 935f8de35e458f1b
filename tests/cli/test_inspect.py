import json

from tests.formats.reading import table, write

BATCH = table(
    ["HITId", "WorkerId", "AssignmentStatus", "Input.image", "Answer.pets", "Answer.place"],
    ["H1", "u", "Approved", "https://example.org/a.jpg", "cat", "sofa"],
    ["H1", "u", "Approved", "https://example.org/a.jpg", "cat|dog", "sofa"],
    ["H1", "v", "Rejected", "https://example.org/a.jpg", "dog", "yard"],
    ["H2", "u", "Approved", "https://example.org/b.jpg", "", "yard"],
)


def test_json_says_what_was_read_and_what_was_left_out(run):
    write("images/a.jpg", b"")
    write("images/c.jpg", b"")
    arguments = "inspect", write("batch.csv", BATCH), "--question", "pets", "--images", "images"
    facts = json.loads(run(*arguments, "--json").out)
    expected = {
        "format": "mturk",
        "items": 3,
        "workers": 1,
        "answers": 2,
        "ticks": 2,
        "labels": ["cat", "dog"],
        "rejected": 1,
        "replaced": 1,
        "unmatched_items": ["https://example.org/b.jpg"],
        "unanswered_images": ["c.jpg"],
    }
    assert {key: facts[key] for key in expected} == expected
    assert "Left out 1 rejected answer." in facts["warnings"]
    assert json.loads(run(*arguments, "--keep-rejected", "--json").out)["answers"] == 3


def test_the_text_names_columns_questions_and_notes(run):
    words = " ".join(run("inspect", write("batch.csv", BATCH), "--question", "pets").out.split())
    assert "batch.csv (item: Input.image, question: pets)" in words
    assert 'Other questions "place"' in words
    assert "Note: Left out 1 rejected answer." in words


def test_questions_are_listed_where_none_is_named(run):
    status, out, err = run("inspect", write("batch.csv", BATCH), "--json")
    assert (status, out) == (2, "")
    assert '"pets", "place"' in err
    assert "--question" in err


def test_each_remedy_that_names_an_option_works(run):
    path = write("answers.csv", "image,file,worker,labels\n1,a.jpg,w,cat\n2,b.jpg,,cat\n")
    assert "--column" in run("inspect", path).err
    err = run("inspect", path, "--column", "item=file").err
    assert "answers.csv, row 3: has no worker" in err
    assert "--skip-broken" in err
    assert run("inspect", path, "--column", "item=file", "--skip-broken").status == 0


def test_a_project_has_the_counts_of_its_files(run):
    given = write("batch.csv", BATCH), "--question", "pets"
    run("new", "pets.crowd", *given)
    files, project = (json.loads(run("inspect", *a, "--json").out) for a in (given, ["pets.crowd"]))
    for key in ("items", "workers", "answers", "ticks", "labels", "rejected", "replaced"):
        assert project[key] == files[key]
