"""Every route gives the same numbers for the same fit, on awkward cases too."""

import numpy as np
from autograd import hessian
from hypothesis import example, given
from hypothesis import strategies as st
from pytest import approx

import nicpkg
from nicpkg import MLP, RBF, Linear, Objective, WeightDecay, criteria
from nicpkg.losses import LOSSES

NUMBERS = (
    "trace",
    "train_loss",
    "nic",
    "risk",
    "p_eff",
    "p_lin",
    "gpe",
    "loo",
    "leverage",
    "G",
    "Q",
)
COLUMNS = {
    "plain": lambda X: X,
    "repeated": lambda X: np.c_[X, X[:, 0]],
    "leverage 1": lambda X: np.c_[X, np.arange(len(X)) == 0],
    "years": lambda X: X + np.array([2000, 0]),
}


def problem(loss, columns, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(50, 2))
    z = np.tanh(X[:, 0]) + rng.normal(size=50)
    targets = {"logistic": z > 0, "softmax": np.digitize(z, [-0.5, 0.5]), "poisson": np.exp(z) // 1}
    return COLUMNS[columns](X), 1.0 * targets.get(loss, z)


@given(
    st.sampled_from([Linear(), MLP(1), MLP((1, 1)), RBF(1)]),
    st.sampled_from(list(LOSSES)),
    st.sampled_from([None, 0.01]),
    st.sampled_from(list(COLUMNS)),
    st.integers(0, 99),
)
@example(Linear(), "squared", None, "leverage 1", 0)
@example(Linear(), "softmax", 0.01, "plain", 0)
@example(Linear(), "squared", None, "repeated", 0)
@example(Linear(), "huber", None, "years", 0)
def test_one_set_and_a_stack_agree(model, loss, decay, columns, seed):
    if model != Linear():  # an unpenalised network need not have a minimum
        decay, columns = 0.01, "plain" if columns == "years" else columns
    objective = Objective(
        model, loss, decay and WeightDecay(decay, spare="nothing" if model.units else "intercepts")
    )
    (X, y), other = problem(loss, columns, seed), problem(loss, columns, seed + 100)
    fitted = nicpkg.fit(objective, X, y, restarts=1, max_steps=100, warn=False)
    alone = nicpkg.assess(objective, fitted, X, y, warn=False)
    stack = nicpkg.assess_many(objective, fitted, [other[0], X], [other[1], y])
    own = Objective(
        lambda theta, X: model(theta, X),
        loss,
        objective.penalty and (lambda theta: objective.r(theta, X)),
    )
    general = nicpkg.assess(own, fitted, X, y, warn=False)
    assert stack.converged[1] == alone.converged == general.converged == fitted.converged
    for name in NUMBERS if fitted.converged else ("G", "Q", "train_loss"):
        if (expected := getattr(alone, name)) is None:
            assert getattr(stack, name) is None
        else:
            close = approx(expected, rel=1e-6, abs=1e-8, nan_ok=True)
            assert getattr(stack, name)[1] == close, name
            assert getattr(general, name) == close, name


@given(st.sampled_from(list(LOSSES)), st.sampled_from(["plain", "repeated"]), st.integers(0, 99))
def test_every_fit_finds_the_same_minimum(loss, columns, seed):
    objective, (X, y) = Objective(Linear(), loss, WeightDecay(0.01)), problem(loss, columns, seed)
    fitted = nicpkg.fit(objective, X, y)
    report = nicpkg.assess(objective, fitted, X, y, warn=False)
    many = nicpkg.fit_many(objective, 0 * fitted.theta, X, [y])
    chosen = nicpkg.select([objective], X, y, rule="literal")
    assert many.converged[0]
    assert [many.loo[0], chosen.table["estimate"][0]] == approx([report.loo] * 2, rel=1e-6)


@given(
    st.sampled_from([Linear(), MLP(1), RBF(1)]), st.sampled_from(list(LOSSES)), st.integers(0, 99)
)
def test_the_factorisation_gives_the_plain_formulas(model, loss, seed):
    objective = Objective(model, loss, WeightDecay(0.01, spare="nothing"))
    X, y = problem(loss, "plain", seed)
    theta = nicpkg.fit(objective, X, y, restarts=1, max_steps=20, warn=False).theta
    found = nicpkg.assess_many(objective, theta, X, [y])
    G, F, Q, R = found.G, found.F, found.Q, hessian(objective.r)(theta, X)
    expected = criteria.trace(G, Q), criteria.p_eff(F, Q), criteria.p_lin(F, R)
    assert np.array([found.trace, found.p_eff, found.p_lin]) == approx(np.array(expected))
