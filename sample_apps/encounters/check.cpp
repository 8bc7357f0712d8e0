// The GPU's sines and logarithms differ from the CPU's in their last bits. Such a difference can
// grow over many encounters, or tip one Poisson draw, after which the two histories are unrelated.
// That is rare, whereas a real error affects binaries in bulk. So each replay starts from the state
// that the GPU started from, and a small share of replays is allowed to end differently.

#include "encounters/check.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "common/errors.h"
#include "common/parallel_for.h"
#include "common/text.h"

namespace samples {
namespace {

constexpr std::size_t kMaxReplays = 1000;
constexpr std::size_t kReplaysPerMismatch = 100;
constexpr double kTolerance = 1e-4;

std::string describe(const Binary& binary) {
  return concat(binary.fate == Fate::bound ? "bound" : "broken",
                " with a = ", binary.semi_major_axis, " pc and e = ", binary.eccentricity,
                " after ", binary.encounters, " encounters");
}

// Every comparison is false for NaN.
bool is_possible(const Binary& binary) {
  return binary.semi_major_axis > 0 && binary.semi_major_axis <= kTidalLimit &&
         binary.eccentricity >= 0 && binary.eccentricity < 1;
}

bool same_history(const Binary& gpu, const Binary& cpu) {
  return gpu.fate == cpu.fate && gpu.encounters == cpu.encounters &&
         gpu.random.same_state(cpu.random) &&
         std::abs(gpu.semi_major_axis / cpu.semi_major_axis - 1) <= kTolerance &&
         std::abs(gpu.eccentricity - cpu.eccentricity) <= kTolerance;
}

void check_every_binary(std::span<const Binary> before, std::span<const Binary> after) {
  for (std::size_t i = 0; i < after.size(); ++i) {
    if (!is_possible(after[i])) {
      throw CheckFailure(concat("binary ", i, " has an impossible orbit: ", describe(after[i])));
    }
    // Even a step without encounters draws a random number.
    if (after[i].random.same_state(before[i].random)) {
      throw CheckFailure(concat("the GPU did not evolve binary ", i));
    }
  }
}

}  // namespace

Replays check_launch(std::span<const Binary> before, std::span<const Binary> after,
                     const Perturbers& perturbers, int steps) {
  check_every_binary(before, after);

  std::vector<Binary> replayed(std::min(before.size(), kMaxReplays));
  const auto source = [&](std::size_t k) { return k * before.size() / replayed.size(); };
  parallel_for(replayed.size(), [&](std::size_t k) {
    Binary binary = before[source(k)];
    evolve(binary, perturbers, steps);
    replayed[k] = binary;
  });

  std::vector<std::size_t> mismatches;
  for (std::size_t k = 0; k < replayed.size(); ++k) {
    if (!same_history(after[source(k)], replayed[k])) {
      mismatches.push_back(k);
    }
  }
  const std::size_t allowed = 1 + replayed.size() / kReplaysPerMismatch;
  if (mismatches.size() > allowed) {
    const std::size_t k = mismatches.front();
    throw CheckFailure(concat(mismatches.size(), " of ", replayed.size(),
                              " replayed binaries differ. Binary ", source(k), " is ",
                              describe(after[source(k)]), " on the GPU, but ",
                              describe(replayed[k]), " on the CPU"));
  }
  return {replayed.size(), replayed.size() - mismatches.size()};
}

}  // namespace samples
