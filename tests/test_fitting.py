"""A fit reaches a minimum, or says that it has not."""

import numpy as np
import pytest
from problems import UNIT, wave

from nicpkg import (
    MLP,
    RBF,
    Linear,
    Objective,
    ReliabilityWarning,
    WeightDecay,
    assess,
    assess_many,
    fit,
)


def test_a_fit_says_when_it_ran_out_of_steps(data):
    with pytest.warns(ReliabilityWarning):
        assert not fit(Objective(MLP(2)), *data, max_steps=2).converged


def test_a_huge_model_is_refused_before_allocating(data):
    with pytest.raises(ValueError, match=r"4,000,000,000,001 parameters.*5,000.*fewer"):
        fit(Objective(MLP(10**12)), *data)
    with pytest.raises(ValueError, match="5,001 parameters"):
        assess(UNIT, np.zeros(5001), *data)


@pytest.mark.parametrize("seed", range(2))
def test_a_start_that_overflows_does_not_stop_the_fit(seed):
    X, y = wave(300, 10, seed)
    objective = Objective(RBF(5), penalty=WeightDecay(0.001))
    assert fit(objective, X, y, seed=seed, max_steps=300, warn=False).value < y.var()


@pytest.mark.parametrize(("slope", "level"), [(0, 0), (0, 5), (2, 1)])
def test_a_gaussian_loss_has_no_minimum_without_noise(slope, level):
    (X, noise), objective = wave(50), Objective(Linear(), "gaussian")
    y = level + slope * X.sum(axis=1)
    with pytest.warns(ReliabilityWarning, match="fitted exactly"):
        exact = fit(objective, X, y)
    assert not assess_many(objective, exact, X, [y]).converged[0]
    assert fit(objective, X, y + 1e-6 * noise).converged
