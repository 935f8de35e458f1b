"""The papers' models and baselines: their accuracy, Li's Setting I, and the large case.

python -m benchmarks.paper_models DATA [--only accuracy|setting-1|large]
"""

import argparse
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.datasets import load_set
from benchmarks.large_case import large_case
from crowdstudio.analysis.metrics import macro_f1, score
from crowdstudio.data import Dataset, Features, Study
from crowdstudio.errors import ModelError
from crowdstudio.features.encode import encode
from crowdstudio.lab.sampling import some_items, truth_of
from crowdstudio.models import MODEL_NAMES, Fit, Model, make_model
from crowdstudio.simulate.crowds import make_recipe, simulate

MODELS = {name: make_model(name) for name in MODEL_NAMES}
PRINTED = {
    "nam, as printed": make_model(
        "nam", classifier_penalty=1e-3, worker_penalty=1e-3, shrink=False
    ),
    "ram, as printed": make_model(
        "ram", likelihood="printed", pairs="printed", ranking="classifier"
    ),
}
TABLE_3 = {  # NAM and RAM in Li et al.
    ("emotions", 0.9): (0.620, 0.617),
    ("emotions", 0.3): (0.628, 0.631),
    ("scene", 0.9): (0.737, 0.724),
    ("scene", 0.3): (0.750, 0.742),
}
REPEATS = 10


def show(first: str, *cells: str) -> None:
    print(f"{first:<20}", *(f"{cell:>24}" for cell in cells), flush=True)


def timed_fit(model: Model, dataset: Dataset) -> tuple[Fit, float]:
    """A fit that shares nothing cached with another, and its seconds."""
    assert dataset.features is not None
    fresh = replace(dataset, features=Features(dataset.features.values))
    start = time.perf_counter()
    return model.fit(fresh), time.perf_counter() - start


def accuracy(folder: Path) -> None:
    photos = load_set(folder, "photos")
    builtin = encode([photos.images.get(item) for item in photos.dataset.items], "builtin")
    studies = {
        "photos, DINOv2": photos,
        "photos, built-in": Study(replace(photos.dataset, features=builtin.features), photos.truth),
        "labelme": load_set(folder, "labelme"),
    }
    show("F1 / AP / seconds", *studies)
    for name, model in (MODELS | PRINTED).items():
        cells = []
        for study in studies.values():
            fit, seconds = timed_fit(model, study.dataset)
            f1, precision = score(study.truth, fit, ["macro_f1", "average_precision"]).values()
            cells.append(f"{f1:.3f} / {precision:.3f} / {seconds:.2f}")
        show(name, *cells)


def setting_1(folder: Path) -> None:
    show("top_k_f1 (paper)", "nam", "ram", "mv")
    for (name, fraction), (papers_nam, papers_ram) in TABLE_3.items():
        study, scores = load_set(folder, name), []
        for seed in range(REPEATS):
            recipe = make_recipe("classifiers", workers=7, fraction=fraction, seed=seed)
            answered, crowd = simulate(study, recipe)
            dataset = some_items(answered.dataset, crowd.items)
            truth = truth_of(study.truth, crowd.items)
            fits = (MODELS[model].fit(dataset) for model in ("nam", "ram", "mv"))
            scores.append([score(truth, fit, ["top_k_f1"])["top_k_f1"] for fit in fits])
        nam, ram, vote = np.mean(scores, axis=0)
        cells = f"{nam:.3f} ({papers_nam:.3f})", f"{ram:.3f} ({papers_ram:.3f})", f"{vote:.3f}"
        show(f"{name}, p = {fraction}", *cells)


def one_large_fit(name: str) -> tuple[float, float, float]:
    """Macro-F1, seconds, and the peak megabytes of this process, data included."""
    import resource  # Windows has none, and can still run the other parts

    study = large_case()
    fit, seconds = timed_fit(MODELS[name], study.dataset)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return (
        macro_f1(study.truth, fit.calls),
        seconds,
        peak / (1e6 if sys.platform == "darwin" else 1e3),
    )


def large() -> None:
    show("100,000 items", "macro-F1", "seconds", "times jam's", "peak MB")
    times = {}
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh_process:
        for name in MODELS:
            try:
                f1, times[name], peak = fresh_process.submit(one_large_fit, name).result()
            except ModelError:
                show(name, "refuses this size")
                continue
            ratio = times[name] / times["jam"]
            show(name, f"{f1:.3f}", f"{times[name]:.1f}", f"{ratio:.1f}", f"{peak:.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of data sets")
    parser.add_argument("--only", choices=("accuracy", "setting-1", "large"), help="run one part")
    given = parser.parse_args()
    if given.only in (None, "accuracy"):
        accuracy(given.data)
    if given.only in (None, "setting-1"):
        setting_1(given.data)
    if given.only in (None, "large"):
        large()


if __name__ == "__main__":
    main()
