"""Which file is an item's image."""

from pathlib import Path

import pytest

from tests.formats.reading import notes, read, table, write


def matched(items, files):
    for name in files:
        write(f"images/{name}", b"")
    answers = table(["item", "worker", "labels"], *([item, "w", "cat"] for item in items))
    return read(answers, images=Path("images"))


@pytest.mark.parametrize(
    "item",
    [
        "pets/My cat.jpg",
        "My cat.jpg",
        "My cat",
        "PETS/MY CAT.JPG",
        "My cat.png",
        "C:\\Users\\ana\\pets\\My cat.jpg",
        "https://example.org/x/pets/My%20cat.jpg?size=2#top",
        "s3://bucket/My+cat.jpg",
        "/data/upload/3/0a1b2c3d-My_cat.jpg",
        "/data/local-files/?d=pets/My%20cat.jpg",
        "000012_My cat.jpg",
    ],
)
def test_an_item_finds_its_image_and_keeps_its_name(item):
    study = matched([item], ["pets/My cat.jpg", "pets/My cats.jpg"]).study
    assert Path(study.images[item]) == Path("images/pets/My cat.jpg").absolute()
    assert set(study.dataset.items) == {item, "pets/My cats.jpg"}


def test_exact_paths_come_first_and_then_the_longest_ending():
    items = ["a/1.jpg", "https://example.org/b/1.jpg", "1.jpg", "1.JPG"]
    names = matched(items, ["a/1.jpg", "b/1.jpg", "1.jpg", "c/1.png"]).matches.names
    assert names == dict(zip(items, ["a/1.jpg", "b/1.jpg", "1.jpg", "c/1.png"], strict=True))


def test_the_unmatched_and_the_ambiguous_are_listed():
    loaded = matched(
        ["1.jpg", "7", "x/2.jpg", "y/2.jpg"], ["a/1.jpg", "b/1.jpg", "007.jpg", "2.jpg"]
    )
    assert loaded.matches.names == {}
    assert loaded.matches.unmatched == ("7",)
    assert loaded.matches.ambiguous["1.jpg"] == ("a/1.jpg", "b/1.jpg")
    assert 'No image was found for 1 item: "7"' in notes(loaded)
    assert "ambiguous for 3 items" in notes(loaded)


def test_litter_is_ignored():
    litter = ["Thumbs.db", ".DS_Store", "._1.jpg", "__MACOSX/2.jpg", ".cache/3.png", "notes.txt"]
    assert matched(["1.jpg"], ["1.jpg", "2.WEBP", *litter]).study.dataset.items == (
        "1.jpg",
        "2.WEBP",
    )


def test_linked_folders_are_followed_but_not_in_circles():
    write("elsewhere/2.jpg", b"")
    Path("images").mkdir()
    try:
        for name, target in {"more": "../elsewhere", "up": "..", "loop": "loop"}.items():
            Path("images", name).symlink_to(target)
    except OSError:
        pytest.skip("this user may not make links")
    assert matched(["1.jpg"], ["1.jpg"]).study.dataset.items == ("1.jpg", "more/2.jpg")


def test_peerannot_images_go_by_their_number():
    write("images/train/cat/tabby-12.png", b"")
    write("images/val/cat/tabby-12.png", b"")
    loaded = read({"12": {"0": 1}}, images=Path("images"))
    assert loaded.matches.names == {"12": "train/cat/tabby-12.png"}
