// The ratio estimator of cluster sampling. Operations that one burst caught are not independent, so
// the error is judged from how the samples differ, and not from the number of operations.
#pragma once

#include <optional>

namespace gprof_lite::analysis::bursts {

// Of one value from each sample. A sample in which it is 0 need not be added.
struct Sums {
  double sum = 0;
  double squares = 0;
  double samples = 0;  // in which it was not 0

  void add(double value) { merge({value, value * value, value > 0 ? 1.0 : 0.0}); }
  void merge(const Sums& other) {
    sum += other.sum;
    squares += other.squares;
    samples += other.samples;
  }
};

// The numerator of a ratio. Its denominator, the base, is shared with others and kept apart.
struct Numerator : Sums {
  double products = 0;  // with the base

  void add(double value, double base) {
    Sums::add(value);
    products += value * base;
  }
  void merge(const Numerator& other) {
    Sums::merge(other);
    products += other.products;
  }
};

inline constexpr int kMinSamples = 5;

// Half the width of the 95% interval of numerator.sum / base.sum, multiplied by base.sum. None if
// the numerator was in fewer than kMinSamples samples.
std::optional<double> margin_of(const Numerator& numerator, const Sums& base);

}  // namespace gprof_lite::analysis::bursts
