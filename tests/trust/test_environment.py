"""Threads, memory and the first run: what a fit asks of the machine."""

import os
import subprocess
import sys
import threading
import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from threadpoolctl import threadpool_info, threadpool_limits

import penreg as pr
from penreg import threads


def regression(n, p):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(n, p))
    return x, x[:, :4].sum(axis=1) + rng.normal(size=n)


def peak(job):
    job()  # loads the solver
    tracemalloc.start()
    try:
        job()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def workers():
    def task(_):
        np.linalg.eigvalsh(np.ones((60, 60)))
        return threading.get_ident()

    return set(threads.run(task, range(40)))


JOBS = {
    "lasso": lambda x, y: pr.lasso(x=x, y=y).cv().mean,
    "ridge": lambda x, y: pr.ridge(x=x, y=y).fit(df=10).bse,
    "ols": lambda x, y: pr.ols(x=x, y=y).fit().bse,
    "glm": lambda x, y: pr.glm(x=x, y=y > 0).fit().params,
    "subsets": lambda x, y: pr.best_subset(x=x[:, :12], y=y).cv().mean,
    "stability": lambda x, y: pr.lasso(x=x, y=y).stability(samples=10).frequencies,
    "inference": lambda x, y: pr.lasso(x=x, y=y).infer("x1").bse,
}


@pytest.mark.parametrize("job", JOBS.values(), ids=JOBS)
def test_threads_do_not_change_a_bit_of_the_result(job):
    x, y = regression(12_000, 40)
    with threadpool_limits(1):
        alone = job(x, y)
    with threadpool_limits(3):
        np.testing.assert_array_equal(job(x, y), alone)


def test_a_threadpoolctl_limit_holds_and_is_left_as_it_was():
    with threadpool_limits(1):
        assert workers() == {threading.get_ident()}
    before = threadpool_info()
    workers()
    assert threadpool_info() == before


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="no CPU affinity here")
def test_the_cpu_allowance_holds():
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(allowed)})
    try:
        assert workers() == {threading.get_ident()}
    finally:
        os.sched_setaffinity(0, allowed)


@pytest.mark.parametrize("more", [0, 7, 11, 50])
def test_a_tall_fit_and_its_summary_hold_one_copy_of_the_design(more):
    x, y = regression(60_000, 60)
    y += x[:, :more].sum(axis=1)
    with threadpool_limits(1):
        assert peak(lambda: pr.lasso(x=x, y=y).fit().summary()) < 1.5 * x.nbytes


def test_a_tall_logistic_fit_holds_little_for_each_fold():
    x, y = regression(150_000, 20)
    with threadpool_limits(1):
        assert peak(lambda: pr.lasso(x=x, y=y > 0).cv(lams=[0.1, 0.01])) < 2 * x.nbytes


@pytest.mark.parametrize("model", [pr.lasso, pr.ridge])
def test_a_wide_fit_holds_little_for_each_fold(model):
    x, y = regression(300, 6_000)
    with threadpool_limits(1):
        assert peak(lambda: model(x=x, y=y).fit()) < 3 * x.nbytes


def test_sparse_data_is_never_made_dense():
    rng, (n, p) = np.random.default_rng(0), (4_000, 8_000)
    cells = rng.integers(n, size=20_000), rng.integers(p, size=20_000)
    x = sparse.csc_array((rng.normal(size=20_000), cells), shape=(n, p))
    model = pr.lasso(x=x, y=x[:, :20].sum(axis=1) + 0.01 * rng.normal(size=n))
    assert peak(lambda: model.fit(size=10).summary()) < 8 * n * p / 20


def test_a_first_run_says_why_it_waits_and_needs_nowhere_to_write():
    code = """
import gc, tempfile, numpy as np

def refuse(*args, **options):
    raise PermissionError

tempfile.TemporaryFile = refuse  # how numba tries each folder for its cache
from penreg.solvers.ridge import solve_shifted
print(solve_shifted(np.eye(2), np.array([[2.0, 4.0]]), np.ones(1)).ravel(), gc.isenabled())
"""
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert run.stdout == "[1. 2.] True\n"
    assert "compiling" in run.stderr
