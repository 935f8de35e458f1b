"""Telling which two names mean one item, when one is a URL or a foreign path."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple
from urllib.parse import unquote

Parts = tuple[str, ...]  # a path backwards, from the file's name up

# Label Studio's upload prefix, and the index that FiftyOne puts before what it sends to CVAT.
_UPLOAD_PREFIX = re.compile(r"^(?:[0-9a-f]{8}-|\d{6}_)(?=.)")
_EXTENSION = re.compile(r"(?<=.)\.[a-z][a-z0-9]{1,3}$")
_LOCAL_FILES = re.compile(r"/data/local-files/?\?d=([^&]*)")
_URL = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]+://")


class Matching(NamedTuple):
    found: dict[str, str]  # a name to the candidate that it means
    unmatched: tuple[str, ...]
    ambiguous: dict[str, tuple[str, ...]]  # a name to the candidates that it could mean


def match_names(names: Iterable[str], candidates: Collection[str]) -> Matching:
    """Match exactly, then by the longest end of the path, then ever more loosely.

    A candidate that is taken is not offered again, so `a/1.jpg` never stands in for `b/1.jpg`.
    """
    names, free = list(names), set(candidates)
    found = {name: name for name in names if name in free}
    free -= found.keys()
    ambiguous: dict[str, tuple[str, ...]] = {}
    open_names = {name: _parts(name) for name in names if name not in found} if free else {}
    open_candidates = {name: _parts(name) for name in sorted(free)} if open_names else {}
    for loosen in _LOOSENINGS:
        open_names = {name: loosen(parts) for name, parts in open_names.items()}
        open_candidates = {name: loosen(parts) for name, parts in open_candidates.items()}
        for depth in range(min(_deepest(open_names), _deepest(open_candidates)), 0, -1):
            _match_at(depth, open_names, open_candidates, found, ambiguous)
    unmatched = tuple(name for name in names if name not in found and name not in ambiguous)
    return Matching(found, unmatched, ambiguous)


def is_web_address(name: str) -> bool:
    return name[:8].lower().startswith(("http://", "https://"))


def _match_at(
    depth: int,
    names: dict[str, Parts],
    candidates: dict[str, Parts],
    found: dict[str, str],
    ambiguous: dict[str, tuple[str, ...]],
) -> None:
    """Settle the names whose last `depth` parts some candidate shares, and take them out."""
    offers = _by_ending(candidates, depth)
    for ending, rivals in _by_ending(names, depth).items():
        if not (fits := offers.get(ending)):
            continue
        whole = [fit for fit in fits if len(candidates[fit]) == depth]
        best = whole if len(whole) == 1 else fits
        if len(best) == 1 and len({names[rival] for rival in rivals}) == 1:
            found.update(dict.fromkeys(rivals, best[0]))
            del candidates[best[0]]
        else:
            ambiguous.update(dict.fromkeys(rivals, tuple(best)))
        for rival in rivals:
            del names[rival]


def _by_ending(paths: dict[str, Parts], depth: int) -> dict[Parts, list[str]]:
    groups = defaultdict(list)
    for name, parts in paths.items():
        if len(parts) >= depth:
            groups[parts[:depth]].append(name)
    return groups


def _deepest(paths: dict[str, Parts]) -> int:
    return min(max(map(len, paths.values()), default=0), 12)


def _parts(name: str) -> Parts:
    if local := _LOCAL_FILES.search(name):
        name = local[1]
    elif _URL.match(name):
        name = re.split("[?#]", name, maxsplit=1)[0]
    path = unicodedata.normalize("NFC", unquote(name)).replace("\\", "/")
    return tuple(part for part in reversed(path.split("/")) if part not in ("", ".")) or (name,)


_LOOSENINGS: tuple[Callable[[Parts], Parts], ...] = (
    lambda parts: parts,
    lambda parts: tuple(part.casefold() for part in parts),
    lambda parts: (_EXTENSION.sub("", parts[0]), *parts[1:]),
    lambda parts: (_UPLOAD_PREFIX.sub("", parts[0]), *parts[1:]),
    # Uploads lose spaces and punctuation.
    lambda parts: (re.sub(r"[^\w.-]", "", re.sub(r"[ +]", "_", parts[0])), *parts[1:]),
)
