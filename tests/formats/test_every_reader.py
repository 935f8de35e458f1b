"""What holds for every format, on seeded random answers."""

import random
import shutil
from contextlib import suppress
from itertools import product
from pathlib import Path

import pytest

from crowdstudio.errors import CrowdStudioError
from tests.formats.reading import read, said, write
from tests.formats.writers import ONE_CLASS_NUMBER, WRITERS

LABELS = (
    "cat",
    "big dog",
    "None",
    "NA",
    "True",
    "0",
    "10",
    "café",
    "猫",
    "<b>x</b>",
    'a "b"',
    "it's",
)
ITEMS = ("007.jpg", "7.jpg", "a/1.jpg", "b/1.jpg", "my, cat.png", "https://example.org/é.jpg?s=1")
WORKERS = ("w1", "007", "7", "NA", "Zoë", "a@example.org")
SHARDS = (b'"', b",", b"\n", b"\t", b"{", b"[", b"]", b"}", b"<", b"\xff", b"\x00", b"null", b"-1")

each_writer = pytest.mark.parametrize("writer", WRITERS, ids=lambda writer: writer.__name__)


def random_answers(rng, writer):
    """Each worker ticks something, and the labels are those that were ticked."""
    one = writer in ONE_CLASS_NUMBER
    labels = ["0", "1", "10"] if one else rng.sample(LABELS, rng.randint(2, 5))
    first, *items = rng.sample(ITEMS, rng.randint(2, len(ITEMS)))
    workers = rng.sample(WORKERS, rng.randint(2, 4))
    answers = {(first, worker): {rng.choice(labels)} for worker in workers}
    for pair in product(items, workers):
        if rng.random() < 0.7:
            answers[pair] = set(rng.sample(labels, 1 if one else rng.randint(0, len(labels))))
    return answers, labels


@each_writer
def test_what_is_written_is_read_back(writer, tmp_path, monkeypatch):
    for seed in range(8):
        (tmp_path / str(seed)).mkdir()
        monkeypatch.chdir(tmp_path / str(seed))
        answers, labels = random_answers(random.Random(seed), writer)
        expected = {f"{item} {worker}": yes for (item, worker), yes in answers.items()}
        assert said(read(writer(answers, labels))) == expected, seed


@each_writer
def test_a_zip_gives_what_its_files_give(writer):
    path = writer(*random_answers(random.Random(0), writer))
    packed = Path(shutil.make_archive("export", "zip", base_dir=path))
    assert said(read(packed)) == said(read(path))


@each_writer
def test_a_cut_or_mangled_file_is_read_or_refused_in_our_own_words(writer):
    rng = random.Random(0)
    path = writer(*random_answers(rng, writer))
    files = [path] if path.is_file() else sorted(p for p in path.rglob("*") if p.is_file())
    for turn in range(21):
        file = rng.choice(files)
        whole = file.read_bytes()
        place = rng.randrange(len(whole))
        rest = b"" if turn % 3 == 0 else rng.choice(SHARDS) + whole[place + rng.randrange(9) :]
        write(file, whole[:place] + rest)
        with suppress(CrowdStudioError):
            read(path, skip_broken=turn % 2 == 0)
        write(file, whole)
