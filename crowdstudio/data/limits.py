"""The sizes above which input is refused."""

from crowdstudio.errors import CrowdStudioError

MAX_ITEMS = 2_000_000
MAX_LABELS = 2_000
MAX_CELLS = 200_000_000
MAX_ANSWERS = 20_000_000
MAX_FILE_BYTES = 4 * 10**9
MAX_PIXELS = 200_000_000
MAX_NESTING = 100


class TooLargeError(CrowdStudioError):
    """More data than CrowdStudio takes."""


def check_size(n_items: int, n_labels: int, n_answers: int) -> None:
    """Refuse data above the limits, before anything of that size is allocated."""
    split = "Split the data into smaller projects."
    for count, limit, what, remedy in (
        (n_labels, MAX_LABELS, "labels", "Check that the label column holds tags, not free text."),
        (n_items, MAX_ITEMS, "items", split),
        (n_answers, MAX_ANSWERS, "answers", split),
        (n_items * n_labels, MAX_CELLS, "item-label cells", split),
    ):
        if count > limit:
            raise TooLargeError(f"{count:,} {what} are above the limit of {limit:,}. {remedy}")
