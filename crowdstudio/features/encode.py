"""From image files to features: in the background, cached, and resumable."""

from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing
from pathlib import Path
from typing import ClassVar, NamedTuple, Protocol, Self

import numpy as np
from PIL import Image
from threadpoolctl import threadpool_limits

from crowdstudio.data import Features, Floats
from crowdstudio.errors import CrowdStudioError, InputError
from crowdstudio.features import hub
from crowdstudio.features.builtin import Builtin
from crowdstudio.features.cache import FeatureCache, file_key
from crowdstudio.features.dinov2 import Dinov2
from crowdstudio.features.pixels import open_image
from crowdstudio.progress import Progress, Step, silent

_BATCH = 4  # enough rows for fast matrix products, and few enough to cancel promptly
_NAMED_IN_NOTE = 5


class Encoder(Protocol):
    name: ClassVar[str]
    version: ClassVar[int]  # raised whenever the features change, which retires the cached ones
    side: ClassVar[int]  # of the square that images are shrunk to
    dimensions: ClassVar[int]

    @classmethod
    def load(cls, progress: Progress) -> Self:
        """The encoder, ready to work."""

    def prepare(self, image: Image.Image) -> Floats:
        """The part of the work that takes one image at a time."""

    def describe(self, prepared: Floats) -> Floats:
        """Features (n, dimensions) from a stack of prepared images."""


ENCODERS: dict[str, type[Encoder]] = {Dinov2.name: Dinov2, Builtin.name: Builtin}


class Encoded(NamedTuple):
    features: Features  # its origin names the encoder that was used
    notes: tuple[str, ...]


def needs_download(encoder: str) -> bool:
    """Whether encoding would first fetch weights, `hub.DOWNLOAD_MEGABYTES` of them."""
    return encoder == Dinov2.name and hub.stored_weights() is None


def encode(
    paths: Sequence[str | None], encoder: str = "dinov2", progress: Progress = silent
) -> Encoded:
    """One row of features for each path; NaN for None, and for a file that cannot be read.

    Rows are cached as they are computed, so work that was cancelled goes on where it stopped.
    Where DINOv2 cannot be had, the built-in features are used, and a note says so.
    """
    if encoder not in ENCODERS:
        raise CrowdStudioError(f"There is no encoder {encoder!r}. Choose {' or '.join(ENCODERS)}.")
    try:
        return _encode_with(paths, ENCODERS[encoder], progress)
    except hub.NoWeightsError as error:
        features, notes = _encode_with(paths, Builtin, progress)
        return Encoded(features, (f"The built-in features are used, because {error}", *notes))


def _encode_with(paths: Sequence[str | None], kind: type[Encoder], progress: Progress) -> Encoded:
    values = np.full((len(paths), kind.dimensions), np.nan, np.float32)
    files = {row: path for row, path in enumerate(paths) if path is not None}
    problems: list[InputError] = []
    with closing(FeatureCache(f"{kind.name}-{kind.version}")) as cache:
        keys = _fill_from_cache(values, files, cache, progress)
        if keys:
            left = [(row, files[row]) for row in keys]
            with closing(_batches(kind.load(progress), left, len(files), progress)) as batches:
                for batch in batches:
                    values[batch.rows] = batch.values
                    cache.put((key, values[row]) for row in batch.rows if (key := keys[row]))
                    problems += batch.problems
    return Encoded(Features(values, kind.name), (_unreadable_note(problems),) if problems else ())


def _fill_from_cache(
    values: Floats, files: dict[int, str], cache: FeatureCache, progress: Progress
) -> dict[int, bytes | None]:
    """Write cached rows into `values`, and return the cache key of each row that is left."""
    left = {}
    for done, (row, path) in enumerate(files.items()):
        if done % 256 == 0:
            progress(Step("Looking for known images", done, len(files)))
        key = file_key(path)
        if key and (vector := cache.get(key)) is not None:
            values[row] = vector
        else:
            left[row] = key
    return left


class _Batch(NamedTuple):
    rows: list[int]
    values: Floats  # (len(rows), dimensions)
    problems: list[InputError]


def _batches(
    encoder: Encoder, files: list[tuple[int, str]], total: int, progress: Progress
) -> Generator[_Batch, None, None]:
    """Encode (row, path) pairs on threads. A cancel does not wait for a slow image."""
    from joblib import cpu_count

    n_threads = min(max(cpu_count() - 1, 2), 8)
    pool = ThreadPoolExecutor(n_threads, "encoder")
    # A batch for each core is faster than all cores on one batch.
    limits = threadpool_limits(1, "blas")
    running: deque[Future[_Batch]] = deque()
    starts = range(0, len(files), _BATCH)
    try:
        for number, start in enumerate(starts):
            for ahead in starts[number + len(running) : number + 2 * n_threads]:
                running.append(pool.submit(_encoded, encoder, files[ahead : ahead + _BATCH]))
            step = Step("Encoding images", total - len(files) + start, total)
            progress(step)
            while not wait([running[0]], 0.1).done:
                progress(step)
            yield running.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        limits.restore_original_limits()


def _encoded(encoder: Encoder, files: list[tuple[int, str]]) -> _Batch:
    prepared, problems = {}, []
    for row, path in files:
        try:
            # Three times the side leaves a panorama its height, and still lets JPEGs decode fast.
            prepared[row] = encoder.prepare(open_image(path, 3 * encoder.side))
        except InputError as problem:
            problems.append(problem)
    if not prepared:
        return _Batch([], np.zeros((0, encoder.dimensions), np.float32), problems)
    return _Batch(list(prepared), encoder.describe(np.stack(list(prepared.values()))), problems)


def _unreadable_note(problems: list[InputError]) -> str:
    named = "; ".join(f"{Path(p.file).name} {p.problem}" for p in problems[:_NAMED_IN_NOTE])
    more = "; and more" if len(problems) > _NAMED_IN_NOTE else ""
    count = "1 image has" if len(problems) == 1 else f"{len(problems):,} images have"
    return f"{count} no features: {named}{more}."
