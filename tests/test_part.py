"""A user's subclass works, and never inherits a derivative that is not its own."""

from dataclasses import dataclass

import autograd.numpy as anp
import numpy as np
import pytest
from problems import fitted_report, wave
from pytest import approx

import nicpkg
from nicpkg import MLP, Linear, Objective, WeightDecay, assess, select


@dataclass
class Line(nicpkg.Model):
    scale: float = 1.0

    def forward(self, theta, X):
        return self.scale * X @ theta[:-1] + theta[-1]

    def size(self, d, k=1):
        return d + 1


@dataclass
class Power(nicpkg.Loss):
    power: int

    def __call__(self, f, y):
        return anp.sum((f - y) ** self.power, axis=1)


@dataclass
class Ridge(nicpkg.Penalty):
    weight: float

    def __call__(self, theta, model, X):
        return self.weight * theta @ theta


class Quartic(nicpkg.Squared):
    def __call__(self, f, y):
        return anp.sum((f - y) ** 4, axis=-1)


class Steep(WeightDecay):
    def g(self, w):
        return w**4


class Doubled(MLP):
    def forward(self, theta, X):
        return 2 * super().forward(theta, X)


@pytest.mark.parametrize(
    ("own", "plain"),
    [
        (
            Objective(Line(), Power(2), Ridge(0.1)),
            Objective(Linear(), penalty=lambda w: w @ w / 10),
        ),
        (Objective(Line(), penalty=WeightDecay(1)), Objective(Linear(), penalty=lambda w: w @ w)),
        (
            Objective(Doubled(1), Quartic(), Steep(0.1)),
            Objective(
                lambda w, X: 2 * MLP(1)(w, X),
                lambda f, y: (f - y) ** 4,
                lambda w: anp.sum(w[:-1] ** 4) / 10,
            ),
        ),
    ],
)
def test_subclasses_on_every_route(own, plain):
    X, y = wave(60)
    theta = select([own], X, y, rule="literal").theta
    found, expected = (assess(o, theta, X, y, warn=False) for o in (own, plain))
    assert expected.converged
    assert (found.risk, found.loo, found.p_eff) == approx(
        (expected.risk, expected.loo, expected.p_eff)
    )
    assert nicpkg.fit_many(own, theta, X, [y, y]).risk == approx([found.risk] * 2)
    ours, theirs = (
        nicpkg.sgd(o, theta, X, y, epsilon=0.001, steps=5, chains=3) for o in (own, plain)
    )
    assert ours == approx(theirs)


def test_gpe_is_only_for_squared_error():
    assert fitted_report(Objective(Linear(), Quartic()), *wave(60)).gpe is None


def test_a_subclass_may_use_common_words_for_its_own_fields():
    @dataclass
    class Worded(Line):
        width: int = 3
        units: str = "kg"
        hidden: int = 0

    table = select([Objective(Worded(), penalty=WeightDecay(0.1))], *wave(60)).table
    expected = select([Objective(Line(), penalty=WeightDecay(0.1))], *wave(60)).table
    assert table.equals(expected)


def test_closed_forms_may_extend_those_of_weight_decay():
    class Elastic(WeightDecay):
        def __call__(self, theta, model, X):
            return super().__call__(theta, model, X) + anp.sum(theta**4)

        def derivatives(self, theta, model, X):
            gradient, R = super().derivatives(theta, model, X)
            return gradient + 4 * theta**3, R + np.diag(12 * theta**2)

    plain = Objective(Linear(), penalty=lambda w: w[:-1] @ w[:-1] / 10 + anp.sum(w**4))
    found = fitted_report(Objective(Linear(), penalty=Elastic(0.1)), *wave(60))
    assert approx(fitted_report(plain, *wave(60)).Q) == found.Q
