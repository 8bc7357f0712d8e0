#pragma once

#include <cmath>
#include <cstdint>

#include "common/host_device.h"

namespace samples {

// Blackman and Vigna's xoroshiro128+ generator. Its state is small enough for each thread to keep
// its own in registers, and it uses only integers, so the CPU and the GPU draw the same numbers.
class Random {
 public:
  Random() = default;

  // Stream k takes its state from outputs 2k+1 and 2k+2 of splitmix64, so streams with
  // neighbouring numbers are unrelated and no state is all zeros.
  HOST_DEVICE Random(std::uint64_t seed, std::uint64_t stream)
      : first_(splitmix64(seed, 2 * stream + 1)), second_(splitmix64(seed, 2 * stream + 2)) {}

  HOST_DEVICE std::uint64_t next() {
    const std::uint64_t result = first_ + second_;
    const std::uint64_t mixed = first_ ^ second_;
    first_ = rotate_left(first_, 24) ^ mixed ^ (mixed << 16);
    second_ = rotate_left(mixed, 37);
    return result;
  }

  // Never 0 or 1, so its logarithm is finite. Drops the low bits, which are the weakest.
  HOST_DEVICE double uniform() { return (static_cast<double>(next() >> 12) + 0.5) * 0x1p-52; }

  // With mean 1.
  HOST_DEVICE double exponential() { return -std::log(uniform()); }

  // Counts the arrivals of a unit-rate process before time `mean`. Adding the waiting times works
  // for any mean, whereas multiplying uniform numbers would underflow for a large one.
  HOST_DEVICE int poisson(double mean) {
    // Ten standard deviations out: it bounds the loop without bending the distribution.
    const int limit = static_cast<int>(mean + 10 * std::sqrt(mean)) + 20;
    int count = 0;
    double time = exponential();
    while (time < mean && count < limit) {
      ++count;
      time += exponential();
    }
    return count;
  }

  [[nodiscard]] bool same_state(const Random& other) const {
    return first_ == other.first_ && second_ == other.second_;
  }

 private:
  HOST_DEVICE static std::uint64_t rotate_left(std::uint64_t value, int bits) {
    return (value << bits) | (value >> (64 - bits));
  }

  HOST_DEVICE static std::uint64_t splitmix64(std::uint64_t seed, std::uint64_t position) {
    std::uint64_t bits = seed + position * 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  std::uint64_t first_ = 0;
  std::uint64_t second_ = 0;
};

}  // namespace samples
