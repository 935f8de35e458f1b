"""Prodigy's JSON Lines: multiple choice, or one label accepted or rejected."""

from crowdstudio.formats.cells import amount, name_of
from crowdstudio.formats.platforms.export import Export, Record
from crowdstudio.formats.platforms.fields import Marks
from crowdstudio.formats.platforms.forms import Effort, Forms
from crowdstudio.formats.platforms.pictures import picture_rank

_QUESTION = "accept"


def fits(export: Export) -> bool:
    return export.is_json and (export.has("_input_hash") or export.has("answer", "accept"))


def read(export: Export, forms: Forms) -> None:
    forms.fields[_QUESTION].sure = True

    def add(record: Record) -> None:
        answer = record.get("answer")
        if "options" not in record and "label" in record and answer in ("accept", "reject"):
            label = (name_of(record["label"]),)
            marks = Marks(label, ()) if answer == "accept" else Marks((), label)
        elif answer == "accept":
            marks = _chosen(record)
        else:
            forms.passed_over["not accepted"] += 1
            return
        worker = record.get("_annotator_id") or record.get("_session_id") or export.file.path.stem
        effort = Effort(time=amount(record.get("_timestamp")))
        forms.add(_item(record), worker, {_QUESTION: marks}, effort)

    export.read_records(add)


def _chosen(record: Record) -> Marks:
    """Options go by their id, unless that is a mere number."""
    names = {
        option["id"]: name_of(
            option["id"] if isinstance(option["id"], str) else option.get("text") or option["id"]
        )
        for option in record.get("options") or ()
    }
    marks = Marks(tuple(names.get(key) or name_of(key) for key in record.get("accept") or ()))
    return marks.among(names.values()) if names else marks


def _item(record: Record) -> object:
    """`image` often holds the picture itself, and then its name is elsewhere."""
    meta = record.get("meta")
    file = meta.get("file") if isinstance(meta, dict) else None
    for name in (record.get("image"), record.get("path"), file if "image" in record else None):
        if picture_rank("image", name):
            return name
    return record.get("_input_hash", record.get("id", record.get("text")))
