"""Sparse designs of many columns, whose folds descend in lockstep."""

import numpy as np
import pytest
import scipy.sparse as sp
from solvers.optimality import simulate, worst_violation
from threadpoolctl import threadpool_limits

from penreg.families import FAMILIES
from penreg.penalties import Penalty
from penreg.solvers import Problem, Samples, solve_path
from penreg.solvers.minimizer import Minimizer

N, P = 300, 520


@pytest.fixture
def only_in_lockstep(monkeypatch):
    """Or the float64 methods, which take over when it fails, would hide its faults."""
    first_method = Minimizer._first_method

    def for_the_intercept_alone(minimizer):
        assert minimizer.size <= 1
        return first_method(minimizer)

    monkeypatch.setattr(Minimizer, "_first_method", for_the_intercept_alone)


@pytest.mark.parametrize("seed", range(12))
def test_every_fold_meets_the_bound(only_in_lockstep, seed):
    rng = np.random.default_rng(seed)
    family = ["gaussian", "binomial", "poisson", "gamma"][seed % 4]
    x, y = simulate(family, N, P - 1, seed, density=0.05)
    x = sp.hstack([x, rng.normal(5, 1, (N, 1))], "csc")
    factors = np.r_[rng.choice([0.5, 1, 3], P - 1), seed % 2]
    penalty = Penalty(factors, rng.choice([1, 0.3]), standardize=seed % 5 > 0)
    weights, offset = rng.lognormal(size=N), rng.normal(0, 0.3, N)
    problem = Problem(x, y, FAMILIES[family], weights, offset, intercept=seed % 3 > 0)
    solution = solve_path(problem, penalty, Samples.from_folds(np.arange(N) % [3, 17][seed == 0]))
    assert worst_violation(x, y, family, solution, penalty, every=20) <= 1e-4
    exact = solve_path(problem, penalty, lams=[solution.lams[60]], tol=1e-8)
    assert worst_violation(x, y, family, exact, penalty) <= 1e-8


def test_units_and_threads_change_nothing(only_in_lockstep):
    x, y = simulate("gaussian", N, P, density=0.05)
    units, folds = np.geomspace(1e-50, 1e50, P), Samples.from_folds(np.arange(N) % 10)

    def last_fold(x):
        problem = Problem(x, y, FAMILIES["gaussian"])
        return solve_path(problem, Penalty(np.ones(P), 0.5), folds, [0.3, 0.05], 1e-9).coefs(10)

    plain = last_fold(x)
    np.testing.assert_allclose(last_fold(x @ sp.diags_array(units)) * units, plain, atol=1e-7)
    with threadpool_limits(1):
        np.testing.assert_array_equal(last_fold(x), plain)


def test_columns_too_alike_for_float32_are_still_solved():
    x, y = simulate("gaussian", N, P, density=0.05)
    near = x[:, :5].copy()
    near.data *= 1 + 1e-5 * np.random.default_rng(0).normal(size=near.nnz)
    x = sp.hstack([x, near], "csc")
    penalty = Penalty(np.r_[np.zeros(5), np.ones(P - 5), np.zeros(5)])
    solution = solve_path(Problem(x, y, FAMILIES["gaussian"]), penalty, lams=[0.1], tol=1e-8)
    assert worst_violation(x, y, "gaussian", solution, penalty) <= 1e-8
