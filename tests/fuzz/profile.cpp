// Imports the input as a profile, and prints every view of it.
#include <sys/mman.h>

#include <algorithm>
#include <random>
#include <span>
#include <utility>

#include "analysis/summary/process_statistics.h"
#include "base/descriptor.h"
#include "checks.h"
#include "trace/profile/reader.h"

namespace gprof_lite::fuzz {
namespace {

// In the header's user version, which nothing else reads.
constexpr std::size_t kStyleByte = 63;

// Low enough for a small file to reach.
constexpr trace::Limits kLimits{
    .names = 12, .text_bytes = 1 << 16, .devices = 48, .problems = 8, .named_objects = 6};

void run(std::span<const std::uint8_t> bytes) {
  const Descriptor file(memfd_create("profile", MFD_CLOEXEC));
  require(std::cmp_equal(write(file.get(), bytes.data(), bytes.size()), bytes.size()),
          "a file in memory takes the input");
  try {
    const std::shared_ptr<trace::EventSource> source =
        trace::open_profile("/proc/self/fd/" + std::to_string(file.get()), kLimits);
    analysis::ProcessStatistics statistics;
    source->replay(statistics);
    analysis::ProcessReport report = statistics.report();
    report.events = source;
    check_printing(report, bytes[kStyleByte]);
  } catch (const trace::ProfileError& error) {
    const std::string_view cause = error.what();
    require(cause.ends_with('.') && std::ranges::all_of(cause, [](char c) { return c >= ' '; }),
            "a refusal is one line of plain sentences");
  }
}

}  // namespace
}  // namespace gprof_lite::fuzz

// NOLINTBEGIN(readability-identifier-naming)
extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t max_size);

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  gprof_lite::fuzz::run({data, size});
  return 0;
}

// An inserted byte moves every later page, and few such files get past the first check. So most
// changes stay within a few bytes, chosen outside the zeros that fill a page.
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t max_size, unsigned seed) {
  std::minstd_rand random(seed);
  if (size == 0 || random() % 32 == 0) return LLVMFuzzerMutate(data, size, max_size);
  std::size_t start = random() % size;
  for (int tries = 0; tries < 8 && data[start] == 0; ++tries) start = random() % size;
  if (random() % 32 == 0) start = std::min(gprof_lite::fuzz::kStyleByte, size - 1);
  const std::size_t length = std::min<std::size_t>(size - start, 1 + (random() % 16));
  LLVMFuzzerMutate(data + start, length, length);
  return size;
}
// NOLINTEND(readability-identifier-naming)
