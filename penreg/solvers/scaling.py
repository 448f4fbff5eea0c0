"""Turn a penalty into its compiled form, standardized on each sample's own rows."""

import numpy as np

from penreg import threads
from penreg.errors import PenregError
from penreg.matrix import EVERY, PANEL
from penreg.penalties import Penalty
from penreg.solvers.groups import Blocks
from penreg.solvers.kernels.shrinkage import Grouped, Separable
from penreg.solvers.losses import Loss


class Scaling:
    """The penalty as the kernels take it, and the `sequence` in which they visit coordinates.

    `scale` has a row for each sample. `factors` has one for all, where that will do.
    """

    def __init__(self, loss: Loss, penalty: Penalty) -> None:
        self.loss, self.penalty = loss, penalty
        self.scale = self.deviation() if penalty.standardize else np.sign(self.deviation())
        self.intercepts = np.arange(loss.k * loss.problem.first) * loss.width
        self.scale[:, self.intercepts] = 1
        self.factors = self._by_coordinate(penalty.rescaled_factors, 0)[None]
        if penalty.adaptive is not None:
            weights = np.array([self._by_coordinate(row, 1) for row in penalty.adaptive])
            self.scale[np.isinf(weights) & (self.factors > 0)] = 0
            self.factors = self.factors * np.where(np.isinf(weights), 1, weights)
        self.lower = self._by_coordinate(penalty.lower, -np.inf)
        self.upper = self._by_coordinate(penalty.upper, np.inf)
        self.blocks = self._blocks()
        self.kernel: Separable | Grouped
        if self.blocks:
            self.kernel, self.sequence = self.blocks.kernel, self.blocks.sequence
            self.grain, self.factors = loss.rms * self.blocks.magnification, self.kernel.factors
        else:
            bend = penalty.concavity or (np.inf, 0.0)
            self.kernel = Separable(self.scale, self.factors, self.lower, self.upper, *bend)
            self.sequence = np.arange(loss.size, dtype=np.uint32)
            self.grain = loss.rms

    def deviation(self, samples: int | slice = EVERY) -> np.ndarray:
        return np.tile(np.sqrt(self.loss.variance[samples]), self.loss.k)

    def _blocks(self) -> Blocks | None:
        loss, penalty = self.loss, self.penalty
        if penalty.groups is not None:
            if loss.k > 1 or penalty.bounded or penalty.concavity:
                raise PenregError("Groups need one response or two classes, and no bounds.")
            labels = self._by_coordinate(np.unique(penalty.groups, return_inverse=True)[1], 0)
            if len(np.unique(penalty.groups)) < loss.problem.p:
                return Blocks(loss, labels, self.scale, self.factors, penalty.standardize)
        elif loss.k > 1 and loss.problem.family.quadratic:
            if penalty.bounded or penalty.concavity:
                what = "bounds" if penalty.bounded else "MCP and SCAD"
                raise PenregError(f"{what} cannot be used with several responses; fit each alone.")
            labels = np.tile(np.arange(loss.width), loss.k)
            return Blocks(loss, labels, self.scale, self.factors, whiten=False)
        return None

    def _by_coordinate(self, values: np.ndarray | None, fill: float) -> np.ndarray:
        result = np.full((self.loss.k, self.loss.width), float(fill))
        if values is not None:
            result[:, self.loss.problem.first :] = values
        return result.ravel()

    def steepest(self, gradient: np.ndarray) -> float:
        """The least l1 strength that holds every penalized block of sample 0 at zero."""
        live = (self.factors[0] > 0) & (self.scale[0] > 0)
        slopes = np.divide(gradient, self.scale[0], out=np.zeros_like(gradient), where=live)
        norms = self.blocks.norms(slopes) if self.blocks else np.abs(slopes)
        return float(np.max(norms[live] / self.factors[0, live], initial=0))

    def allow(self, gradient: np.ndarray, steepest: float, out: np.ndarray) -> None:
        """out = each coordinate's share of the optimality bound, per unit of lambda / lambda_max.

        Unstandardized columns are also held to the bound that standardized ones would have.
        An error in the intercept's gradient passes into the others' through their means.
        """
        loss, deviation = self.loss, self.deviation(0)
        standard = np.max(np.abs(gradient[deviation > 0]) / deviation[deviation > 0], initial=0)
        own = 0.8 * min(steepest, standard)
        for some in threads.slices(loss.m, PANEL / 4 / (out.shape[1] + 1)):
            scale, deviation = self.scale[some], self.deviation(some)
            unit = 0.8 * np.minimum(steepest * scale, standard * deviation)
            if len(self.intercepts):
                mean = np.abs(np.tile(loss.mean[some], loss.k))
                ratio = np.divide(unit, 4 * mean, np.full_like(unit, own), where=unit * mean > 0)
                unit[:, self.intercepts] = np.minimum(ratio.min(axis=1), own)[:, None]
            out[some] = np.where(scale > 0, unit, own)
