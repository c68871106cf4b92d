"""Time the public calls beside those of another revision. A speed above 1 is a gain.

python benchmarks/revisions.py main             # every call
python benchmarks/revisions.py main fit select  # those whose names hold one of these words
"""

import json
import os
import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import autograd.numpy as anp
import numpy as np
import pandas as pd
from autograd import grad

import nicpkg
from nicpkg import MLP, Linear, Objective, WeightDecay

ROUNDS = 3  # the two sides take turns, so that a busy moment does not count against one


def calls() -> dict[str, Callable]:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(20_000, 5))
    y = np.sin(X[:, 0]) + X[:, 1] / 2 + 0.3 * rng.normal(size=len(X))
    own = Objective(lambda w, X: w[0] * anp.tanh(w[1] * X[:, 0]), lambda f, y: (f - y) ** 2 / 2)
    cases = {
        "linear": (Objective(Linear()), 6),
        "network": (Objective(MLP(2), penalty=WeightDecay(0.01)), 15),
        "own function": (own, 2),
    }
    found: dict[str, Callable] = {}
    for name, (objective, m) in cases.items():
        theta, theta0 = rng.normal(scale=0.3, size=m), [1, 1] if objective is own else None
        for t in (100, len(X)):
            rows, size = (X[:t], y[:t]), f"{name}, {t:,} rows"
            found[f"predict, {size}"] = partial(objective.predict, theta, X[:t])
            found[f"grad, {size}"] = partial(grad(objective), theta, *rows)
            found[f"assess, {size}"] = partial(nicpkg.assess, objective, theta, *rows)
            found[f"fit, {size}"] = partial(nicpkg.fit, objective, *rows, theta0=theta0)
            found[f"select, {size}"] = partial(nicpkg.select, [(objective, theta0)], *rows)
        best = nicpkg.fit(objective, X, y, theta0=theta0, restarts=1).theta
        many = partial(nicpkg.fit_many, objective, best, X.reshape(200, -1, 5), y.reshape(200, -1))
        found[f"fit_many, {name}"] = lambda many=many: many().loo
        found[f"sgd, {name}"] = partial(nicpkg.sgd, objective, best, X, y, epsilon=0.01, steps=200)
    for t in (100, 2000):
        rows = X[:t], y[:t]
        found[f"NICRegressor, {t:,} rows"] = partial(nicpkg.NICRegressor(random_state=0).fit, *rows)
        rows = X[:t], y[:t] > 0
        found[f"NICClassifier, {t:,} rows"] = partial(
            nicpkg.NICClassifier(random_state=0).fit, *rows
        )
    return found


def least(call: Callable) -> float:
    """The least CPU time of as many calls as fit in a third of a second."""
    seconds: list[float] = []
    while sum(seconds) < 1 / 3:
        start = time.process_time()
        call()
        seconds.append(time.process_time() - start)
    return min(seconds)


def times(root: str | Path, words: list[str]) -> pd.Series:
    """Seconds for each call, in a process that imports the package from this folder."""
    environment = os.environ | {"PYTHONPATH": str(root), "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, __file__, "--here", *words]
    return pd.Series(json.loads(subprocess.check_output(command, env=environment)))


def main(revision: str, *words: str) -> None:
    if revision == "--here":
        warnings.simplefilter("ignore")
        chosen = {k: call for k, call in calls().items() if any(w in k for w in words or [""])}
        print(json.dumps({name: least(call) for name, call in chosen.items()}))
        return
    root = Path(__file__).parents[1]
    with TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", revision, "nicpkg"], cwd=root)
        subprocess.run(["tar", "x", "-C", folder], input=archive, check=True)
        sides = {"then": folder, "now": root}
        runs = [{k: times(at, list(words)) for k, at in sides.items()} for _ in range(ROUNDS)]
    table = 1000 * pd.concat(map(pd.DataFrame, runs)).groupby(level=0, sort=False).min()
    table = table.add_suffix(" (ms)").assign(speed=table["then"] / table["now"])
    print(table.to_string(float_format="%.3g"))


if __name__ == "__main__":
    main(*sys.argv[1:])
