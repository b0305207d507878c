"""Match probabilities from a mixture fitted to unlabelled scores.

Each observation is the score of a record's best candidate. If the record has no partner, that is
the maximum of many unrelated scores, so it follows a Gumbel distribution, apart from some near
misses. If it has one, the score follows a reflected Gumbel distribution, whose long tail holds the
corrupted matches. Priors on the absolute scale of the scores keep a table with no matches from
being split in two anyway.

When linking, the runners-up are "decoys" (Elias and Gygi, 2007): they show what the best score
would be without a partner.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy from scipy.optimize import minimize
lazy from scipy.special import expit, logit

from fuzzytext._arrays.linalg import limit_blas_threads
from fuzzytext._arrays.types import Float64Array, FloatArray
from fuzzytext._io.records import register_record

# The scores are summarized by this many quantiles.
QUANTILE_COUNT = 96
# The model is only approximate, so the data counts as at most this many scores against the prior.
MAX_SAMPLE_SIZE = 200
NEAR_MISS_DEVIATION = 1.3
KNOT_COUNT = 48
# Matches that score lower are matches only through other members of their group.
LABELED_BOUNDARY_RANGE = (0.0, 8.0)
MAX_LOG_ODDS = 30.0


@register_record
class Calibration(NamedTuple):
    """The log-odds of a match, as an increasing, piecewise linear function of the score."""

    scores: Float64Array
    log_odds: Float64Array

    @classmethod
    def from_line(cls, slope: float, boundary: float) -> Calibration:
        log_odds = np.array([-MAX_LOG_ODDS, MAX_LOG_ODDS])
        return cls(boundary + log_odds / slope, log_odds)

    def compute_probabilities(self, scores: FloatArray) -> Float64Array:
        return expit(np.interp(scores, self.scores, self.log_odds))

    def find_score(self, probability: float) -> float:
        """Return the lowest score that has this probability."""
        return float(np.interp(logit(probability), self.log_odds, self.scores))

    def move_boundary(self, boundary: float) -> Calibration:
        """Return this function, shifted so that the score `boundary` has a probability of 0.5."""
        return self._replace(scores=self.scores + boundary - self.find_score(0.5))

    def raise_boundary(self, min_boundary: float) -> Calibration:
        return self.move_boundary(max(self.find_score(0.5), min_boundary))

    def fit_boundary(self, scores: FloatArray, is_match: NDArray[np.bool_]) -> Calibration:
        """Move the boundary by a point only if that corrects a labelled pair.

        Users rarely label pairs at random, so the labels say little more than that.
        """
        boundaries = np.append(np.linspace(*LABELED_BOUNDARY_RANGE, 33), self.find_score(0.5))
        shifts = boundaries - boundaries[-1]
        error_counts = ((scores >= boundaries[:, None]) != is_match).sum(axis=1)
        return self.move_boundary(boundaries[np.argmin(error_counts + 0.9 * np.abs(shifts))])


class Normal(NamedTuple):
    """A normal prior, truncated at 4 deviations."""

    mean: float
    deviation: float

    @property
    def bounds(self) -> tuple[float, float]:
        return self.mean - 4 * self.deviation, self.mean + 4 * self.deviation

    def compute_penalty(self, values: Float64Array) -> Float64Array:
        return 0.5 * ((values - self.mean) / self.deviation) ** 2


class Beta(NamedTuple):
    """A prior on the logit of a fraction, as pseudo-counts for and against."""

    positive_count: float
    negative_count: float

    @property
    def mean(self) -> float:
        return math.log(self.positive_count / self.negative_count)

    @property
    def bounds(self) -> tuple[float, float]:
        return -12, 12

    def compute_penalty(self, logits: Float64Array) -> Float64Array:
        return (self.positive_count + self.negative_count) * np.logaddexp(
            0, logits
        ) - self.positive_count * logits


class MixturePrior(NamedTuple):
    """The prior of each parameter. Chosen with `python -m benchmarks.linkage_accuracy`."""

    match_logit: Beta = Beta(1, 1)
    match_mode: Normal = Normal(9.0, 1.4)
    match_log_scale: Normal = Normal(0.7, 0.15)
    null_mode: Normal = Normal(-2.0, 2.0)
    null_log_scale: Normal = Normal(0.2, 0.25)
    # How far a partnerless record's best score lies above its decoy, in mean gaps between decoys
    # and the next candidates. Under extreme value theory the first gap is twice the second.
    decoy_shift: Normal = Normal(1.9, 0.3)
    # The log ratio of the scale of those best scores to the decoys'.
    decoy_log_spread: Normal = Normal(0.2, 0.15)
    # The fraction of the matched records whose decoy is a second match.
    second_match_logit: Beta = Beta(0.4, 10)
    # The fraction of the non-matches that are near misses, such as members of one household.
    near_miss_logit: Beta = Beta(0.3, 5)
    near_miss_mode: Normal = Normal(3.0, 1.0)


class Observations(NamedTuple):
    best_scores: FloatArray
    labeled_match_scores: FloatArray
    decoy_scores: FloatArray = np.zeros(0)
    decoy_gap: float = 0.0


def _compute_gumbel_log_density(deviations: Float64Array, log_scale: Float64Array) -> Float64Array:
    """Return the log density, which is linear from 3 scales below the mode down.

    It keeps its slope there, exp(3) - 1, so that one outlier cannot dominate.
    """
    z = deviations * np.exp(-log_scale)
    clipped = np.maximum(z, -3)
    log_density: Float64Array = 19 * (z - clipped) - clipped - np.exp(-clipped) - log_scale
    return log_density


class _Mixture(NamedTuple):
    """The parameters of `MixturePrior`, each a column with a row for each trial value."""

    match_logit: Float64Array
    match_mode: Float64Array
    match_log_scale: Float64Array
    null_mode: Float64Array
    null_log_scale: Float64Array
    decoy_shift: Float64Array
    decoy_log_spread: Float64Array
    second_match_logit: Float64Array
    near_miss_logit: Float64Array
    near_miss_mode: Float64Array

    def compute_null_mode(self, decoy_gap: float) -> Float64Array:
        # The decoy of a record that has a partner needs no shift.
        return self.null_mode + self.decoy_shift * decoy_gap * expit(-self.match_logit)

    def compute_match_density(self, scores: Float64Array) -> Float64Array:
        return np.exp(_compute_gumbel_log_density(self.match_mode - scores, self.match_log_scale))

    def _compute_null_density(
        self, scores: Float64Array, mode: Float64Array, log_scale: Float64Array
    ) -> Float64Array:
        z = (scores - self.near_miss_mode) / NEAR_MISS_DEVIATION
        near_miss = np.exp(-0.5 * z * z) / (math.sqrt(math.tau) * NEAR_MISS_DEVIATION)
        unrelated = np.exp(_compute_gumbel_log_density(scores - mode, log_scale))
        return unrelated + expit(self.near_miss_logit) * (near_miss - unrelated)

    def compute_joint_densities(
        self, scores: Float64Array, decoy_gap: float
    ) -> tuple[Float64Array, Float64Array]:
        """Return the densities of these best scores and no match, and of them and a match."""
        log_scale = self.null_log_scale + self.decoy_log_spread
        null = self._compute_null_density(scores, self.compute_null_mode(decoy_gap), log_scale)
        return expit(-self.match_logit) * null, expit(
            self.match_logit
        ) * self.compute_match_density(scores)

    def compute_decoy_density(self, scores: Float64Array) -> Float64Array:
        fraction = expit(self.second_match_logit) * expit(self.match_logit)
        null = self._compute_null_density(scores, self.null_mode, self.null_log_scale)
        return null + fraction * (self.compute_match_density(scores) - null)


def _compute_log(densities: Float64Array) -> Float64Array:
    return np.log(densities + 1e-300)


def _summarize_scores(scores: FloatArray) -> tuple[Float64Array, float]:
    """Return evenly spaced order statistics, and the weight of each in the likelihood."""
    count = min(len(scores), QUANTILE_COUNT)
    ranks = ((np.arange(count) + 0.5) * len(scores) / max(count, 1)).astype(np.intp)
    weight = min(len(scores), MAX_SAMPLE_SIZE) / max(count, 1)
    return np.sort(scores)[ranks].astype(np.float64), weight


def _make_loss(
    observations: Observations, prior: MixturePrior
) -> Callable[[Float64Array], tuple[float, Float64Array]]:
    """Return the negative log posterior and its finite-difference gradient, in one pass."""
    best, best_weight = _summarize_scores(observations.best_scores)
    decoys, decoy_weight = _summarize_scores(observations.decoy_scores)
    matches, match_weight = _summarize_scores(observations.labeled_match_scores)
    priors: list[Normal | Beta] = list(prior)
    step = 1e-6
    offsets = step * np.eye(len(prior), len(prior) + 1, 1)

    def compute_loss(parameters: Float64Array) -> tuple[float, Float64Array]:
        trials = parameters[:, None] + offsets
        mixture = _Mixture(*trials[:, :, None])
        losses = np.zeros(len(priors) + 1)
        for item, values in zip(priors, trials, strict=True):
            losses += item.compute_penalty(values)
        null, match = mixture.compute_joint_densities(best, observations.decoy_gap)
        losses -= best_weight * _compute_log(null + match).sum(axis=1)
        if len(decoys):
            losses -= decoy_weight * _compute_log(mixture.compute_decoy_density(decoys)).sum(axis=1)
        if len(matches):
            losses -= match_weight * _compute_log(mixture.compute_match_density(matches)).sum(
                axis=1
            )
        return losses[0], (losses[1:] - losses[0]) / step

    return compute_loss


def _tabulate_log_odds(mixture: _Mixture, decoy_gap: float) -> Calibration:
    """Use the density ratio between the two modes, and continue it linearly outside them."""
    low = mixture.compute_null_mode(decoy_gap).item()
    scores = np.linspace(low, max(mixture.match_mode.item(), low + 1), KNOT_COUNT)
    null, match = map(_compute_log, mixture.compute_joint_densities(scores, decoy_gap))
    # The ratio can fall before the near misses; a score is as uncertain as any higher one.
    log_odds = np.minimum.accumulate((match - null).ravel()[::-1])[::-1] + 1e-3 * (scores - low)
    margin = MAX_LOG_ODDS / max((log_odds[-1] - log_odds[0]) / (scores[-1] - low), 1)
    return Calibration(
        np.concatenate([[low - margin], scores, [scores[-1] + margin]]),
        np.concatenate([[log_odds[0] - MAX_LOG_ODDS], log_odds, [log_odds[-1] + MAX_LOG_ODDS]]),
    )


def fit_calibration(
    observations: Observations, prior: MixturePrior, boundary_range: tuple[float, float]
) -> Calibration:
    """Fit the mixture by maximum a posteriori estimation, from few matches and from many.

    The score with a probability of 0.5 is then moved into `boundary_range`.
    """
    compute_loss = _make_loss(observations, prior)
    means, deviations = np.array([(item.mean, np.diff(item.bounds).item() / 8) for item in prior]).T
    # Unit prior deviations make the problem far better conditioned.
    scales = deviations.clip(max=1)

    def compute_scaled_loss(parameters: Float64Array) -> tuple[float, Float64Array]:
        loss, gradient = compute_loss(parameters * scales)
        return loss, gradient * scales

    bounds = np.array([item.bounds for item in prior]) / scales[:, None]
    with limit_blas_threads():
        results = [
            minimize(
                compute_scaled_loss,
                np.append(match_logit, means[1:]) / scales,
                jac=True,
                method="L-BFGS-B",
                bounds=bounds.tolist(),
                options={"ftol": 1e-5},
            )
            for match_logit in (-3.0, 1.5)
        ]
    parameters = min(results, key=lambda result: result.fun).x * scales
    calibration = _tabulate_log_odds(_Mixture(*parameters[:, None, None]), observations.decoy_gap)
    return calibration.move_boundary(np.clip(calibration.find_score(0.5), *boundary_range))
