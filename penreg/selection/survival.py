"""Sums over risk sets: the deviance that scores a Cox model, and its baseline hazard."""

from dataclasses import dataclass

import numpy as np
from scipy.special import xlogy

from penreg import threads
from penreg.matrix import PANEL


class RiskSets:
    """The distinct failure times of `y` (time and event), latest first, and who is at risk."""

    def __init__(self, y: np.ndarray, weights: np.ndarray) -> None:
        self.order = np.argsort(-y[0], kind="stable")
        time, self.weights = y[0, self.order], weights[self.order]
        self.failures = self.weights * y[1, self.order]
        self.starts = np.flatnonzero(np.diff(time, prepend=np.inf))
        self.failing = np.add.reduceat(self.failures, self.starts) > 0
        self.times = time[self.starts][self.failing]
        self.ends = np.append(self.starts[1:], len(time))[self.failing] - 1

    def at_each_time(self, values: np.ndarray) -> np.ndarray:
        """Sum `values`, given in `order`, over the rows that end at each failure time."""
        return np.add.reduceat(values, self.starts, dtype=float)[self.failing]

    def at_risk(self, values: np.ndarray) -> np.ndarray:
        """Sum `values`, given in `order`, over the rows that reach each failure time."""
        return values.cumsum(axis=-1).take(self.ends, axis=-1)


def partial_deviance(y: np.ndarray, etas: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Breslow's deviance for each row of `etas`: what cv.glmnet reports, whatever was fitted."""
    sets = RiskSets(y, weights)
    failed = sets.at_each_time(sets.failures)
    logliks = np.empty(len(etas))
    for some in threads.slices(len(etas), PANEL / 4 / etas.shape[1]):
        eta = etas[some].take(sets.order, axis=1)
        eta -= eta.max(axis=1, keepdims=True)
        at_risk = sets.at_risk(sets.weights * np.exp(eta))
        logliks[some] = eta @ sets.failures - np.log(at_risk) @ failed
    return -2 * (logliks + xlogy(failed, failed).sum())


@dataclass(frozen=True, eq=False)
class Baseline:
    """The cumulative hazard at each failure time, for a row whose linear predictor is `origin`."""

    times: np.ndarray
    hazard: np.ndarray
    origin: float

    @classmethod
    def estimate(cls, y: np.ndarray, eta: np.ndarray, weights: np.ndarray) -> "Baseline":
        """Efron's: the j-th of d tied failures sees the risk set less j / d of the tied rows."""
        sets, origin = RiskSets(y, weights), float(eta.max())
        risk = np.exp(eta[sets.order] - origin)
        ties = sets.at_each_time(sets.failures > 0).astype(np.intp)
        time_of = np.repeat(np.arange(len(ties)), ties)
        gone = (np.arange(len(time_of)) - (ties.cumsum() - ties)[time_of]) / ties[time_of]
        exposed = sets.at_risk(sets.weights * risk)[time_of]
        exposed -= gone * sets.at_each_time(sets.failures * risk)[time_of]
        steps = np.bincount(time_of, 1 / exposed) * sets.at_each_time(sets.failures) / ties
        return cls(sets.times[::-1], steps[::-1].cumsum(), origin)

    def cumulative(self, eta: np.ndarray, times: np.ndarray) -> np.ndarray:
        """(rows, times): the hazard that a row with each `eta` has gathered by each time."""
        reached = np.append(0.0, self.hazard)[np.searchsorted(self.times, times, side="right")]
        with np.errstate(over="ignore", divide="ignore"):
            return np.exp(np.log(reached) + (eta[:, None] - self.origin))
