#include "analysis/bursts/ratio.h"

#include <algorithm>
#include <cmath>

namespace gprof_lite::analysis::bursts {
namespace {

// The 97.5th percentile of Student's t: within 1% from two degrees of freedom, and too low below.
double student_t(double freedom) {
  return 1.96 + (2.372 / freedom) + (2.823 / std::pow(freedom, 2)) + (3.4 / std::pow(freedom, 3));
}

// Kish's effective sample size: a few large values count as few, however many small ones there are.
double effective_samples(const Sums& values) { return values.sum * values.sum / values.squares; }

}  // namespace

std::optional<double> margin_of(const Numerator& numerator, const Sums& base) {
  if (numerator.samples < kMinSamples || base.samples < kMinSamples) return std::nullopt;
  const double ratio = numerator.sum / base.sum;
  const double residuals =
      numerator.squares - (2 * ratio * numerator.products) + (ratio * ratio * base.squares);
  const double variance = std::max(residuals, 0.0) * base.samples / (base.samples - 1);
  const double samples = std::min(effective_samples(numerator), effective_samples(base));
  return student_t(std::max(samples - 1, 1.0)) * std::sqrt(variance);
}

}  // namespace gprof_lite::analysis::bursts
