#include "injector/process_info.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <string>

#include "trace/clock.h"
#include "trace/descriptor.h"

namespace gprof_lite::injector {
namespace {

// The innermost launcher first: torchrun may run under mpirun, and both under Slurm.
constexpr const char* kRankVariables[] = {"RANK", "OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK",
                                          "SLURM_PROCID"};

std::uint32_t rank() {
  for (const char* variable : kRankVariables) {
    const char* text = std::getenv(variable);
    if (text == nullptr) continue;
    const char* end = text + std::strlen(text);
    std::uint32_t value = 0;
    const auto [stop, error] = std::from_chars(text, end, value);
    if (error == std::errc() && stop == end) return value;
  }
  return trace::kNoRank;
}

std::string command_line() {
  const trace::Descriptor file(open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC));
  std::string words;
  std::array<char, 4096> block{};
  for (ssize_t size = 0; (size = read(file.get(), block.data(), block.size())) > 0;) {
    words.append(block.data(), static_cast<std::size_t>(size));
  }
  words.erase(words.find_last_not_of('\0') + 1);
  std::ranges::replace(words, '\0', ' ');
  return words;
}

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

}  // namespace

trace::ProcessStart describe_process(Outbox& outbox) {
  return {.time = trace::wall_clock(),
          .pid = static_cast<std::uint32_t>(getpid()),
          .rank = rank(),
          .host = outbox.intern(host_name()),
          .command = outbox.intern(command_line())};
}

}  // namespace gprof_lite::injector
