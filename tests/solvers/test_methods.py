"""Problems that make the minimizer change its method on the way down the path."""

import numpy as np
import pytest
from solvers.optimality import simulate, worst_violation

from penreg.families import FAMILIES
from penreg.penalties import Penalty
from penreg.solvers import Problem, Samples, minimizer, solve_path


@pytest.fixture
def history(monkeypatch):
    """Each method that was used, in turn, and the most sweeps that one call took."""
    seen, run = {"methods": [], "sweeps": 0}, minimizer.Minimizer.run

    def watched(self, *args):
        descent = getattr(self.method, "descent", None)
        before = descent.spent.copy() if descent else 0
        run(self, *args)
        if descent:
            seen["sweeps"] = max(seen["sweeps"], (descent.spent - before).max())
        if seen["methods"][-1:] != [name := type(self.method).__name__]:
            seen["methods"].append(name)

    monkeypatch.setattr(minimizer.Minimizer, "run", watched)
    return seen


def violation(family, alpha, **shape):
    x, y = simulate(family, **shape)
    penalty, folds = Penalty(np.ones(x.shape[1]), alpha), np.arange(len(x)) % 3
    solution = solve_path(Problem(x, y, FAMILIES[family]), penalty, Samples.from_folds(folds))
    return worst_violation(x, y, family, solution, penalty, every=9)


@pytest.mark.parametrize("family", ["gaussian", "binomial", "multinomial"])
def test_a_factor_that_keeps_growing_stays_right(history, monkeypatch, family):
    monkeypatch.setattr(minimizer, "FIRST_FACTOR", 2)
    assert violation(family, 1, n=70, p=300) <= 1e-4
    assert history["methods"] == ["ActiveSet"]


@pytest.mark.parametrize("family, alpha", [("binomial", 0), ("gaussian", 0.02), ("cox", 0.02)])
def test_many_columns_with_one_direction_take_few_steps(history, monkeypatch, family, alpha):
    monkeypatch.setattr(minimizer, "LARGEST_GRAM", 100)
    assert violation(family, alpha, n=40, p=600, rho=0.99) <= 1e-4
    assert history["methods"][-1] == "Conjugate"
    assert 0 < history["sweeps"] < 400


def test_the_active_set_comes_back_where_descent_crawls(history, monkeypatch):
    monkeypatch.setattr(minimizer.Minimizer, "_first_capacity", lambda _: 8)
    assert violation("binomial", 1, n=100, p=80, rho=0.9) <= 1e-4
    assert history["methods"] == ["ActiveSet", "Conjugate", "ActiveSet"]
