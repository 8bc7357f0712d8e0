"""Estimates with 95% bootstrap intervals.

Data are groups of rounds, and a round maps each tool to its figure. Rounds of one group came from
the same processes, so groups are resampled, and then the rounds within each.
"""

import random
import statistics
from dataclasses import dataclass


@dataclass
class Estimate:
    value: float
    low: float
    high: float

    def show(self, form, scale=1):
        value, low, high = (
            format(each * scale, form) for each in (self.value, self.low, self.high)
        )
        return f"{value} ({low} to {high})"

    def against(self, most):
        if self.high <= most:
            return "met"
        return "missed" if self.low > most else "within the noise"


def trimmed_mean(values):
    """Without the tenth at each end. A host has a fast and a slow state, so a median would jump."""
    cut = (len(values) + 5) // 10
    return statistics.fmean(sorted(values)[cut : len(values) - cut])


def typical(groups):
    """Each tool's mean, over the groups, of its trimmed mean there."""
    return {
        tool: statistics.fmean(trimmed_mean([each[tool] for each in group]) for group in groups)
        for tool in groups[0][0]
    }


class Sample:
    def __init__(self, groups, resamples=1000, summary=typical):
        chance = random.Random(0)
        self.figures = summary(groups)
        self.resampled = [
            summary([chance.choices(g, k=len(g)) for g in chance.choices(groups, k=len(groups))])
            for _ in range(resamples)
        ]

    def estimate(self, formula):
        values = sorted(map(formula, self.resampled))
        tail = len(values) // 40
        return Estimate(formula(self.figures), values[tail], values[-1 - tail])

    def of(self, tool):
        return self.estimate(lambda t: t[tool])

    def added(self, tool):
        """As a share of the bare time."""
        return self.estimate(lambda t: t[tool] / t["bare"] - 1)

    def added_ratio(self, tool, other):
        def ratio(t):
            theirs = t[other] - t["bare"]
            return (t[tool] - t["bare"]) / theirs if theirs > 0 else float("inf")

        return self.estimate(ratio)
