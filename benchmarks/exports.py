"""Check the readers on real platform exports, against counts that were made independently.

python -m benchmarks.exports FOLDER
"""

import sys
from pathlib import Path

import click

from crowdstudio.project.inspection import describe_files
from crowdstudio.project.sources import Sources, load

COUNTS = ("items", "workers", "answers", "ticks")
# The file, its question, whether rejected work is kept, and the counts; None is not known.
EXPECTED = (
    ("mturk_ten_per_hit.csv", None, False, (310, 51, 930, 1440)),
    ("mturk_ten_per_hit.csv", None, True, (310, 64, 1350, 3227)),
    ("mturk_multi_select.csv", "category", False, (15, 3, 45, 64)),
    ("label_studio_photos.csv", "Palette", False, (1000, 2, 1000, 1856)),
    ("label_studio_full.json", None, False, (542, 1, 542, 706)),
    ("toloka.tsv", None, False, (195, 20, 600, 600)),
    ("zooniverse_survey.csv", "T0", False, (804, 46, 998, 1006)),
    ("zooniverse_mixed_workflows.csv", "4994/T0", False, (14, 5, 26, None)),
    ("appen.csv", "selected_answer", False, (50, 54, 1000, 1264)),
    ("prodigy.jsonl", None, False, (275, 2, 279, 373)),
    ("cvat_tags.xml", None, False, (162, 1, 162, 231)),
    ("peerannot_answers.json", None, False, (3, 4, 9, 9)),
)


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
def main(folder: Path) -> None:
    print(f"{'file':32}{'format':14}" + "".join(f"{name:>9}" for name in COUNTS))
    n_wrong = 0
    for name, question, keep_rejected, expected in EXPECTED:
        questions = (question,) if question else ()
        sources = Sources((folder / name,), questions=questions, keep_rejected=keep_rejected)
        facts = describe_files(load(sources))
        found = [facts[count] for count in COUNTS]
        right = all(want in (None, got) for want, got in zip(expected, found, strict=True))
        n_wrong += not right
        counts = "".join(f"{count:9,}" for count in found)
        print(f"{name:32}{facts['format']:14}{counts}  {'ok' if right else f'not {expected}'}")
    sys.exit(1 if n_wrong else 0)


if __name__ == "__main__":
    main()
