"""Numbers with intervals, and intervals from samples. All are valid at every sample size."""

import math
from dataclasses import dataclass

import numpy as np

from complexity.arrays import Floats


@dataclass(frozen=True)
class Estimate:
    """`lower <= quantity <= upper`, with at least this probability."""

    value: float
    lower: float
    upper: float
    lower_evidence: str
    upper_evidence: str
    confidence: float = 1.0

    @classmethod
    def around(cls, value: float, error: float, evidence: str) -> "Estimate":
        return cls(value, value - error, value + error, evidence, evidence)

    @classmethod
    def between(cls, lower: float, upper: float, evidence: str) -> "Estimate":
        return cls(lower / 2 + upper / 2, lower, upper, evidence, evidence)

    def capped(self, upper: float, evidence: str) -> "Estimate":
        """As a lower end only, with this for the upper one."""
        lower = min(self.lower, upper)
        return Estimate(min(self.value, upper), lower, upper, self.lower_evidence, evidence, self.confidence)


def sample_mean(samples: Floats, span: tuple[float, float], rounding: float, confidence: float) -> Estimate:
    """Maurer and Pontil's empirical Bernstein interval, for a variable that stays within `span`."""
    count, mean, log = len(samples), float(samples.mean()), math.log(4 / (1 - confidence))
    spread = math.sqrt(2 * float(np.var(samples, ddof=1)) * log / count) if math.isfinite(mean) else 0.0
    error = spread + 7 * (span[1] - span[0]) * log / (3 * (count - 1)) + 4 * rounding
    lower, upper = (max(mean - error, span[0]), min(mean + error, span[1])) if error < math.inf else span
    evidence = f"{count:,} sampled paths"
    return Estimate(mean, lower, upper, evidence, evidence, confidence)


def sample_share(surely: int, possibly: int, count: int, confidence: float) -> Estimate:
    """Clopper and Pearson's interval for a probability."""
    from scipy.special import betaincinv  # a slow import

    tail, evidence = (1 - confidence) / 2, f"{count:,} sampled paths"
    lower = float(betaincinv(surely, count - surely + 1, tail)) if surely else 0.0
    upper = float(betaincinv(possibly + 1, count - possibly, 1 - tail)) if possibly < count else 1.0
    return Estimate(surely / count, lower, upper, evidence, evidence, confidence)
