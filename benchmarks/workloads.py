"""Seeded data for a 10-fold cross-validated path."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

Matrix = np.ndarray | sparse.csc_array


class Spec(NamedTuple):
    n: int
    p: int
    target: float  # cv.glmnet's time over penreg's
    family: str = "gaussian"
    alpha: float = 1.0
    correlation: float = 0.5  # of neighbouring columns, AR(1)
    density: float = 1.0


SPECS = {
    "small": Spec(300, 20, target=5),
    "tall": Spec(100_000, 200, target=50),
    "correlated": Spec(5_000, 1_000, target=10, correlation=0.9),
    "wide": Spec(200, 20_000, target=4),
    "wide-enet": Spec(500, 5_000, target=2.5, alpha=0.5),
    "ridge": Spec(500, 5_000, target=10, alpha=0.0),
    "sparse": Spec(10_000, 20_000, target=2, density=0.002),
    "logit-small": Spec(500, 30, target=2, family="binomial"),
    "logit-tall": Spec(50_000, 100, target=10, family="binomial"),
    "logit-wide": Spec(200, 10_000, target=2.2, family="binomial"),
    "poisson": Spec(20_000, 100, target=5, family="poisson"),
    "multinomial": Spec(2_000, 100, target=2, family="multinomial"),
    "cox": Spec(2_000, 200, target=2.2, family="cox"),
    "square": Spec(600, 580, target=2),
    "logit-square": Spec(1_000, 1_000, target=2, family="binomial"),
    "logit-ridge": Spec(200, 5_000, target=2, family="binomial", alpha=0.0),
}


class Workload(NamedTuple):
    x: Matrix
    y: np.ndarray  # for Cox, two columns: time and event
    folds: np.ndarray
    family: str
    alpha: float


def make(spec: Spec, seed: int = 0, stretch: float = 1.0) -> Workload:
    """`stretch` multiplies the rows and divides the columns, to give shapes nobody tuned on."""
    n, p, rng = int(spec.n * stretch), int(spec.p / stretch), np.random.default_rng(seed)
    if spec.density < 1:
        x = sparse.csc_array(sparse.random(n, p, spec.density, random_state=rng))
        x.data = rng.standard_normal(x.nnz)
    else:
        x = np.asfortranarray(rng.standard_normal((n, p)))
        for previous, column in zip(x.T, x.T[1:]):
            column[:] = spec.correlation * previous + np.sqrt(1 - spec.correlation**2) * column
    y = _response(x, spec.family, rng)
    return Workload(x, y, rng.permutation(n) % 10, spec.family, spec.alpha)


def _signal(x: Matrix, rng: np.random.Generator) -> np.ndarray:
    """A standardized linear predictor made of a few columns."""
    n, p = x.shape
    count = 200 if sparse.issparse(x) else min(20, p // 3, n // 25)
    coefs = np.zeros(p)
    coefs[rng.choice(p, count, replace=False)] = rng.standard_normal(count)
    signal = x @ coefs
    return (signal - signal.mean()) / signal.std()


def _response(x: Matrix, family: str, rng: np.random.Generator) -> np.ndarray:
    signal, n = _signal(x, rng), x.shape[0]
    if family == "gaussian":
        return signal + 0.6 * rng.standard_normal(n)
    if family == "binomial":
        return (2 * signal + rng.logistic(size=n) > 0).astype(float)
    if family == "poisson":
        return rng.poisson(np.exp(0.5 + 0.6 * signal)).astype(float)
    if family == "multinomial":
        utility = 1.5 * np.column_stack([signal, *(_signal(x, rng) for _ in range(3))])
        return np.argmax(utility + rng.gumbel(size=utility.shape), axis=1).astype(float)
    failure, censoring = rng.exponential(np.exp(-signal)), rng.exponential(2.0, n)
    return np.column_stack([np.minimum(failure, censoring), failure <= censoring])
