#include "trace/identity.h"

#include <unistd.h>

#include <array>
#include <cstdlib>
#include <optional>

#include "base/words.h"
#include "trace/events.h"

namespace gprof_lite::trace {
namespace {

// The innermost launcher first: torchrun may run under mpirun, and both under Slurm.
struct Launcher {
  const char* rank;
  const char* size;
};
constexpr Launcher kLaunchers[] = {{"RANK", "WORLD_SIZE"},
                                   {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                   {"PMIX_RANK", "SLURM_STEP_NUM_TASKS"},
                                   {"PMI_RANK", "PMI_SIZE"},
                                   {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}};

std::optional<std::uint32_t> number_in(const char* variable) {
  const char* text = std::getenv(variable);
  return text != nullptr ? parse_number<std::uint32_t>(text) : std::nullopt;
}

}  // namespace

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::uint32_t own_rank() {
  for (const Launcher& launcher : kLaunchers) {
    if (const auto rank = number_in(launcher.rank)) return *rank;
  }
  return kNoRank;
}

std::uint32_t job_size() {
  for (const Launcher& launcher : kLaunchers) {
    if (number_in(launcher.rank)) return number_in(launcher.size).value_or(0);
  }
  return 0;
}

}  // namespace gprof_lite::trace
