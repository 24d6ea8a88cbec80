"""Rebuild the judge's weights. It is seeded, and downloads nothing.

With --data, tasks drawn from the public labelled sets are added to the generated ones. It then also
trains a judge for each fold of their studies, on the other folds alone, for the benchmarks.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # There is a process for each core.

import argparse
from functools import partial
from multiprocessing import Pool
from pathlib import Path

import generated
import public
from learning import fit_judge
from tqdm import tqdm

from examples import Example, example
from modeseek._adaptive.judge import WEIGHTS


def generated_example(name_and_number: tuple[str, int]) -> Example | None:
    return example(name_and_number[0], generated.task(*name_and_number))


def public_example(data: Path, name_and_draw: tuple[str, int]) -> Example | None:
    return example(name_and_draw[0], public.task(data, *name_and_draw))


def collect(make, tasks, title: str) -> list[Example]:
    with Pool() as pool:
        found = tqdm(pool.imap(make, tasks, 8), title, len(tasks), disable=None)
        return [each for each in found if each is not None]


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the folder described in docs/benchmarks.md")
    parser.add_argument("--output", type=Path, default=WEIGHTS, help="by default, the package's")
    parser.add_argument(
        "--share", type=float, default=1, help="of the generated tasks, for a trial"
    )
    options = parser.parse_args(arguments)
    folds = public.folds(options.data) if options.data else {}

    examples = collect(generated_example, generated.numbered(options.share), "Generated tasks")
    draws = [(name, draw) for name in folds for draw in range(public.DRAWS)]
    examples += collect(partial(public_example, options.data), draws, "Public tasks")
    fit_judge(examples).save(options.output)
    print(f"{options.output}: from {len(examples):,} tasks")
    for fold in sorted(set(folds.values())):
        path = public.held_out_judge(fold)
        path.parent.mkdir(parents=True, exist_ok=True)
        fit_judge([each for each in examples if folds.get(each.source) != fold]).save(path)
        print(f"{path}: without the studies of fold {fold}")


if __name__ == "__main__":
    main()
