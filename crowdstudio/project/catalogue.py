"""The items of an import, gathered from files that may each name them differently."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from crowdstudio.data import AnswerLog, Features, Study
from crowdstudio.data.names import positions
from crowdstudio.formats.images import ImageMatches, match_images
from crowdstudio.formats.intake import FeatureRows, Intake, counted, quoted, some
from crowdstudio.formats.matching import match_names
from crowdstudio.formats.spelling import renamed


class Catalogue:
    """An item keeps its first name: the project's, the answers', the image's, the features'."""

    def __init__(self, intake: Intake, onto: Study | None = None) -> None:
        self.items = dict.fromkeys(onto.dataset.items if onto else ())
        self.images: dict[str, str] = {}
        self._intake = intake
        self._earlier_images = onto.images if onto else {}
        self._answered: Sequence[str] = ()
        self._by_file: dict[str, str] = {}  # an image's name in its folder to its item
        self._features: FeatureRows | None = None

    def add_answered(self, names: Sequence[str]) -> dict[str, str]:
        """Add the items of the answers, and return the earlier names that some of them take."""
        earlier = self._resolve(names) if self.items else {}
        self._answered = [*map(earlier.get, names, names)]
        self.items.update(dict.fromkeys(self._answered))
        return earlier

    def add_images(self, folder: Path, addresses: Mapping[str, str]) -> ImageMatches:
        lacking = [item for item in self.items if item not in self._earlier_images]
        matches = match_images(lacking, folder, addresses, set(self._earlier_images.values()))
        self.images = dict(matches.paths)
        self._by_file = {name: item for item, name in matches.names.items()}
        for name, path in matches.spare.items():
            # A new folder may reuse the name of an image that the project already has.
            item = name
            while item in self.items:
                item = f"{folder.absolute().name}/{item}"
            self.images[item] = path
            self.items[item] = None
        note = self._intake.note
        if not self.images and not self._earlier_images:
            note(f"{folder}: no images were found.")
        elif matches.unmatched:
            count = counted(len(matches.unmatched), "item")
            note(f"No image was found for {count}: {some(matches.unmatched)}.")
        if matches.ambiguous:
            item, files = next(iter(matches.ambiguous.items()))
            count = counted(len(matches.ambiguous), "item")
            note(f"The image is ambiguous for {count}: {quoted(item)} could be {some(files)}.")
        if matches.spare and self._answered:
            note(f"No answer names {counted(len(matches.spare), 'image')}: {some(matches.spare)}.")
        return matches

    def add_features(self, rows: FeatureRows, file: str) -> None:
        known = self._resolve(rows.items)
        self._features = rows._replace(items=tuple(map(known.get, rows.items, rows.items)))
        have = set(self._features.items)
        if missing := [item for item in self._answered if item not in have]:
            problem = f"has no row for {counted(len(missing), 'answered item')}: {some(missing)}"
            remedy = "Add their rows, naming the items as the answers do."
            self._intake.broken(file, None, problem, remedy, len(missing))
        elif missing := [item for item in self.items if item not in have]:
            self._intake.note(f"No features for {counted(len(missing), 'item')}: {some(missing)}.")
        self.items.update(dict.fromkeys(self._features.items))

    def features(self, items: Sequence[str]) -> Features | None:
        """The features that were added, in the order of `items`."""
        if self._features is None:
            return None
        names, values = self._features
        if names == items:
            return Features(values)
        rows = positions(items, names)
        values = values[rows]
        values[rows < 0] = np.nan
        return Features(values)

    def known(self, log: AnswerLog, what: str) -> AnswerLog:
        """The rows of truth or decisions that are about these items, named as they are here."""
        known = self._resolve(log.items)
        if strangers := [item for item in log.items if item not in known]:
            count = counted(len(strangers), "item")
            self._intake.note(
                f"Left out the {what} for {count} not in the data: {some(strangers)}."
            )
            log = log.take(np.array([item in known for item in log.items])[log.answers.item])
        return renamed(log, items=known)

    def _resolve(self, names: Sequence[str]) -> dict[str, str]:
        """The item that each name means, by the item's own name or by its image file's."""
        found = {name: name for name in names if name in self.items}
        found |= {n: self._by_file[n] for n in names if n not in found and n in self._by_file}
        if len(found) < len(names):
            free = self.items.keys() - found.values()
            found |= match_names((name for name in names if name not in found), free).found
        return found
