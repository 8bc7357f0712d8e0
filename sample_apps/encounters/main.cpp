// A Monte Carlo simulation of wide binary stars in a galactic halo of massive compact objects,
// whose passing breaks the widest pairs. model.h has the physics and the units.
//
// Each kernel launch sits between cudaProfilerStart and cudaProfilerStop, so a profiler that waits
// for those calls sees the kernel without the set-up and the copies.

#include <cuda_profiler_api.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <limits>
#include <vector>

#include "common/cuda_array.h"
#include "common/errors.h"
#include "common/options.h"
#include "encounters/check.h"
#include "encounters/evolve_binaries.h"
#include "encounters/model.h"

namespace samples {
namespace {

constexpr double kSmallestInitialAxis = 0.005;  // pc
constexpr double kLargestInitialAxis = 0.5;     // pc
constexpr double kHaloDensity = 0.01;           // Solar masses per cubic parsec.
constexpr double kHaloDispersion = 200.0;       // pc/Myr

struct Settings {
  int binaries = 20'000;
  int launches = 4;
  int steps = 250;
  double perturber_mass = 30;
  int seed = 1;
};

// Semi-major axes are uniform in their logarithm, and eccentricities thermal: uniform in e^2.
std::vector<Binary> make_population(const Settings& settings) {
  std::vector<Binary> population(static_cast<std::size_t>(settings.binaries));
  std::uint64_t stream = 0;
  for (Binary& binary : population) {
    binary.random = Random(static_cast<std::uint64_t>(settings.seed), stream++);
    const double spread =
        std::pow(kLargestInitialAxis / kSmallestInitialAxis, binary.random.uniform());
    binary.semi_major_axis = kSmallestInitialAxis * spread;
    binary.eccentricity = kMaxEccentricity * std::sqrt(binary.random.uniform());
  }
  return population;
}

std::vector<Binary> evolve_on_gpu(const std::vector<Binary>& population,
                                  DeviceArray<Binary>& device, const Perturbers& perturbers,
                                  int steps) {
  device.upload(population);

  CHECK_CUDA(cudaProfilerStart());
  launch_evolve_binaries(device.data(), static_cast<int>(population.size()), perturbers, steps);
  CHECK_CUDA(cudaDeviceSynchronize());
  CHECK_CUDA(cudaProfilerStop());

  std::vector<Binary> evolved(population.size());
  device.download(evolved);
  return evolved;
}

std::size_t count_encounters(const std::vector<Binary>& population) {
  std::size_t total = 0;
  for (const Binary& binary : population) {
    total += binary.encounters;
  }
  return total;
}

void simulate(const Settings& settings) {
  const Perturbers perturbers{settings.perturber_mass, kHaloDensity / settings.perturber_mass,
                              kHaloDispersion};
  std::vector<Binary> population = make_population(settings);
  const std::size_t initial_count = population.size();
  DeviceArray<Binary> device(initial_count);
  Replays replays;

  std::printf("%6s %11s %12s %10s %10s %10s\n", "Launch", "Time (Myr)", "Encounters", "Evolved",
              "Broken", "Left");
  for (int launch = 1; launch <= settings.launches && !population.empty(); ++launch) {
    std::vector<Binary> evolved = evolve_on_gpu(population, device, perturbers, settings.steps);
    const Replays checked = check_launch(population, evolved, perturbers, settings.steps);
    replays.total += checked.total;
    replays.matching += checked.matching;
    const std::size_t encounters = count_encounters(evolved) - count_encounters(population);

    // Removing the broken pairs keeps the next launch from spending threads on them.
    const std::size_t broken =
        std::erase_if(evolved, [](const Binary& binary) { return binary.fate == Fate::broken; });
    std::printf("%6d %11.0f %12zu %10zu %10zu %10zu\n", launch, kStepMyr * settings.steps * launch,
                encounters, population.size(), broken, evolved.size());
    population.swap(evolved);
  }

  const std::size_t broken = initial_count - population.size();
  std::printf("Broken: %zu of %zu binaries (%.1f%%).\n", broken, initial_count,
              100.0 * static_cast<double>(broken) / static_cast<double>(initial_count));
  std::printf("Check passed: %zu of %zu histories replayed on the CPU match the GPU's.\n",
              replays.matching, replays.total);
}

void run(int argc, char** argv) {
  Settings settings;
  OptionParser parser("encounters",
                      "Evolves wide binary stars under passing masses and counts the pairs that "
                      "break.\nEach launch sits between cudaProfilerStart and cudaProfilerStop.");
  parser.add_integer("--binaries", settings.binaries, 1, 100'000'000, "Binaries at the start");
  parser.add_integer("--launches", settings.launches, 1, 10'000, "Kernel launches");
  parser.add_integer("--steps", settings.steps, 1, 2000, "Steps of 10 million years in a launch");
  parser.add_real("--perturber-mass", settings.perturber_mass, 10, 1000,
                  "Mass of a perturber in solar masses");
  parser.add_integer("--seed", settings.seed, 0, std::numeric_limits<int>::max(), "Random seed");
  if (!parser.parse(argc, argv)) {
    return;
  }

  std::printf("Evolving %d wide binaries among perturbers of %g solar masses.\n", settings.binaries,
              settings.perturber_mass);
  simulate(settings);
}

}  // namespace
}  // namespace samples

int main(int argc, char** argv) {
  return samples::run_sample("encounters", samples::run, argc, argv);
}
