"""Fetching the encoder's weights from the model hub, with progress, and giving up in time."""

import threading
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from crowdstudio.data import Floats
from crowdstudio.errors import CrowdStudioError
from crowdstudio.progress import Cancelled, Progress, Step

REPOSITORY = "facebook/dinov2-small"
DOWNLOAD_MEGABYTES = 85
_FILE = "model.safetensors"
_CONNECT_SECONDS = 3


class NoWeightsError(CrowdStudioError):
    """The weights are not on this computer, and cannot be fetched."""


def stored_weights() -> Path | None:
    """The weights in the hub's cache on this computer, if they are there."""
    from huggingface_hub import try_to_load_from_cache

    found = try_to_load_from_cache(REPOSITORY, _FILE)
    return Path(found) if isinstance(found, str) else None


def load_weights(progress: Progress) -> dict[str, Floats]:
    """The weights by name, downloaded first if need be."""
    file = stored_weights() or _download(progress)
    weights = {}
    try:
        with safe_open(file, "numpy") as stored:
            for name in stored.keys():  # noqa: SIM118 (it is no dict)
                progress(Step("Loading the image encoder"))
                weights[name] = stored.get_tensor(name)
    except (OSError, SafetensorError) as error:
        raise NoWeightsError(f"{file.resolve()} is damaged. Delete it to fetch it anew.") from error
    return weights


def _download(progress: Progress) -> Path:
    download = _Download()
    download.start()
    try:
        while download.is_alive():
            progress(Step("Downloading the image encoder", download.done, download.total))
            download.join(0.1)
    finally:
        download.abandoned = True
    if download.path is None:
        raise NoWeightsError(
            f"{REPOSITORY} could not be downloaded. It sees more, so encode the images again when"
            " there is a network."
        ) from download.error
    return download.path


class _Download(threading.Thread):
    """The hub's client blocks, so it gets a thread that the caller can walk away from."""

    def __init__(self) -> None:
        super().__init__(daemon=True)
        self.done, self.total = 0.0, 0
        self.abandoned = False
        self.path: Path | None = None
        self.error: Exception | None = None

    def run(self) -> None:
        try:
            self.path = self._fetch()
        except Exception as error:  # the client's errors differ from release to release
            self.error = error

    def _fetch(self) -> Path:
        import huggingface_hub as hub

        # The download itself would retry an unreachable hub for minutes. This asks once.
        timeout: Any = (_CONNECT_SECONDS, hub.constants.HF_HUB_ETAG_TIMEOUT)
        url = hub.hf_hub_url(REPOSITORY, _FILE)
        self.total = hub.get_hf_file_metadata(url, timeout=timeout).size or 0
        return Path(hub.hf_hub_download(REPOSITORY, _FILE, tqdm_class=self._counter()))

    def _counter(self) -> Any:
        """A progress bar class that draws nothing, and counts into this download."""
        from huggingface_hub.utils.tqdm import tqdm

        download = self

        class Counter(tqdm):
            def __init__(self, *args: Any, **options: Any) -> None:
                super().__init__(*args, **options | {"disable": True})  # type: ignore[no-untyped-call]
                download.done = options.get("initial", 0)

            def update(self, n: float | None = 1) -> None:
                if download.abandoned:
                    raise Cancelled
                download.done += n or 0

        return Counter
