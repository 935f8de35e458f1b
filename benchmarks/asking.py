"""Quality against cost for every strategy: `python -m benchmarks.asking DATA`.

Each run starts from a random 10% of a crowd's answers and buys the rest back in batches of 5%.
Cost counts yes-or-no answers, so a query of three labels in eight costs 3/8 of a whole form.
"""

import argparse
from collections.abc import Iterator
from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from matplotlib.figure import Figure

from benchmarks.datasets import load_set
from crowdstudio.active.li import Li, Sac
from crowdstudio.active.loop import ask_in_rounds
from crowdstudio.active.sources import hold_back
from crowdstudio.active.strategies import STRATEGIES
from crowdstudio.analysis.metrics import macro_f1
from crowdstudio.data import Floats, Study
from crowdstudio.models import make_model
from crowdstudio.simulate.crowds import make_recipe, simulate

START, BATCH, ROUNDS = 0.1, 0.05, 6  # rounds count the start, so the last is at 35%
SEEDS = 5
MAIN_SETS = ("labelme", "photos")
OTHER_SETS = ("dogs", "bluebirds", "ecg", "sonyc_coarse", "sonyc_fine", "cifar10n")
# The first of each pair is ahead in its paper.
ORDERINGS = (
    *((f"{base}-qci-lp-we", f"{base}-{other}") for base in ("nam", "ram") for other in (
        "qci-lu-we", "qci-lr-we", "qci-lp-wr", "lci-lp-we", "random-lp-we"
    )),
    ("nam-qci-lp-we", "sac"),
    ("ram-qci-lp-we", "sac"),
    ("yan", "yan-random"),
    ("yan-exact", "yan-random"),
    ("yan-random", "vote"),
    ("vote", "vote-random"),
)  # fmt: skip

Curves = dict[tuple[str, str], Floats]  # by set and strategy: (seeds, rounds, [cost, F1])


@cache
def recorded(folder: Path, name: str) -> Study:
    return load_set(folder, name)


def crowd(folder: Path, name: str, seed: int) -> Study:
    """A real crowd, or on `photos` a simulated one with five answers for each image."""
    study = recorded(folder, name)
    if name != "photos":
        return study
    return simulate(study, make_recipe("mix", per_item=5, seed=seed)).study


def curve(folder: Path, name: str, strategy_name: str, seed: int) -> list[tuple[float, float]]:
    study, strategy = crowd(folder, name, seed), STRATEGIES[strategy_name]
    dataset, total = study.dataset, study.dataset.answers.n_asked.sum()
    labels = dataset.n_labels
    if isinstance(strategy, Li | Sac):
        labels = min(labels, strategy.labels) if isinstance(strategy, Li) else 1
    start, replay = hold_back(dataset, START, seed)
    batch = round(BATCH * total / labels)
    rounds = ask_in_rounds(strategy, make_model(seed=seed), start, replay, batch=batch)
    return [
        (now.dataset.answers.n_asked.sum() / total, macro_f1(study.truth, now.fit.calls))
        for now in islice(rounds, ROUNDS)
    ]


def with_all_answers(folder: Path, name: str) -> float:
    studies = [crowd(folder, name, seed) for seed in range(SEEDS if name == "photos" else 1)]
    return float(np.mean([macro_f1(s.truth, make_model().fit(s.dataset).calls) for s in studies]))


def measure(folder: Path, seeds: dict[tuple[str, str], int]) -> Curves:
    runs = [(*key, seed) for key, count in seeds.items() for seed in range(count)]
    found = iter(Parallel(n_jobs=-1)(delayed(curve)(folder, *run) for run in runs))
    return {key: np.array(list(islice(found, count))) for key, count in seeds.items()}


def headline(curves: Curves, ceilings: dict[str, float]) -> Iterator[str]:
    yield "| Set | All answers | gain, 25% | random, 25% | gain, 35% | random, 35% |"
    yield "|---|---|---|---|---|---|"
    for name, ceiling in ceilings.items():
        means = [curves[name, strategy].mean(axis=0)[:, 1] for strategy in ("gain", "random")]
        cells = [ceiling, *(mean[at] for at in (3, 5) for mean in means)]
        yield f"| `{name}` | {' | '.join(f'{cell:.3f}' for cell in cells)} |"


def orderings(curves: Curves) -> Iterator[str]:
    """The difference in mean F1 over the curve, paired by seed, with its standard error."""
    yield f"| The paper has | {' | '.join(f'`{name}`' for name in MAIN_SETS)} |"
    yield "|---|---|---|"
    for first, second in ORDERINGS:
        cells = []
        for name in MAIN_SETS:
            gaps = (curves[name, first] - curves[name, second])[:, 1:, 1].mean(axis=1)
            gap, error = gaps.mean(), gaps.std(ddof=1) / np.sqrt(len(gaps))
            verdict = "unclear" if abs(gap) <= 2 * error else "holds" if gap > 0 else "reversed"
            cells.append(f"{verdict}: {gap:+.3f} ± {error:.3f}")
        yield f"| `{first}` ahead of `{second}` | {' | '.join(cells)} |"


def draw(curves: Curves, ceilings: dict[str, float], path: Path) -> None:
    """A panel for each family of strategies, with gain and random order in all."""
    families = {
        "Yan et al., and SAC": [n for n in STRATEGIES if n.startswith(("yan", "vote", "sac"))]
    }
    for base in ("nam", "ram"):
        for rule in ("qci", "lci", "random"):
            families[f"{base}-{rule}"] = [n for n in STRATEGIES if n.startswith(f"{base}-{rule}-")]
    figure = Figure((9, 2.3 * len(families)), layout="constrained")
    grid = figure.subplots(len(families), len(MAIN_SETS), sharex=True, sharey="col")
    for row, members in zip(grid, families.values(), strict=True):
        for axes, name in zip(row, MAIN_SETS, strict=True):
            axes.axhline(ceilings[name], color="black", linestyle=":", label="all answers")
            styles = {"gain": {"color": "black"}, "random": {"color": "grey", "linestyle": "--"}}
            for strategy in (*styles, *members):
                cost, f1 = curves[name, strategy].mean(axis=0).T
                axes.plot(100 * cost, f1, label=strategy, **styles.get(strategy, {}))
        row[0].set_ylabel("Macro-F1")
        row[-1].legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, fontsize=8)
    for top, bottom, name in zip(grid[0], grid[-1], MAIN_SETS, strict=True):
        top.set_title(name if name != "photos" else "photos, simulated crowd")
        bottom.set_xlabel("Answers used, %")
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder of data sets")
    parser.add_argument("--out", type=Path, default=Path("asking.png"), help="the curves")
    parser.add_argument("--quick", action="store_true", help="only gain and random order")
    parser.add_argument("--paper-seeds", type=int, default=3, help="for the papers' orderings")
    given = parser.parse_args()

    sets = (*MAIN_SETS, *OTHER_SETS)
    ceilings = {name: with_all_answers(given.folder, name) for name in sets}
    curves = measure(given.folder, {(n, s): SEEDS for n in sets for s in ("gain", "random")})
    print(*headline(curves, ceilings), sep="\n", end="\n\n", flush=True)
    if given.quick:
        return
    compared = {name for pair in ORDERINGS for name in pair}
    rest = {s: given.paper_seeds if s in compared else 1 for s in STRATEGIES}
    seeds = {(n, s): count for n in MAIN_SETS for s, count in rest.items() if (n, s) not in curves}
    curves |= measure(given.folder, seeds)
    print(*orderings(curves), sep="\n")
    draw(curves, ceilings, given.out)


if __name__ == "__main__":
    main()
