// The rules about how a kernel uses the card. Without counters these know a kernel's shape but not
// what it waits for, so their estimates are the roughest.

#include <fmt/format.h>

#include <span>

#include "analysis/advice/rule.h"
#include "analysis/advice/top_contributors.h"
#include "analysis/advice/words.h"
#include "base/text.h"
#include "trace/collectives.h"

namespace gprof_lite::analysis::advice {
namespace {

// No change to its shape makes a kernel much shorter than this.
constexpr Nanoseconds kShortKernel = 10'000;

// Parts of the symbols of kernels whose authors spend occupancy on registers and shared memory on
// purpose.
constexpr std::string_view kTunedLibraries[] = {
    "cublas",   "cudnn",    "cutlass",     "xmma",       "nvjet", "sgemm_",
    "dgemm_",   "hgemm_",   "gemm_f",      "gemmSN_",    "fmha",  "flash_",
    "cusolver", "cusparse", "regular_fft", "vector_fft", "3cub",  "triton_tem",
};

bool is_one_of(std::span<const std::string_view> parts, std::string_view symbol) {
  return std::ranges::any_of(parts, [symbol](std::string_view part) {
    return symbol.find(part) != std::string_view::npos;
  });
}

double blocks_of(const trace::Kernel& kernel) {
  return 1.0 * kernel.grid[0] * kernel.grid[1] * kernel.grid[2];
}

struct Fault {
  double share;  // of the kernel's time that the fix would save
  std::string words;
};

class KernelRule : public Rule {
 public:
  using Judge = std::optional<Fault> (*)(const trace::DetailedKernel&, const DeviceLimits*);

  KernelRule(Judge judge, std::span<const std::string_view> exempt, std::string_view title,
             std::string_view fix)
      : judge_(judge), exempt_(exempt), title_(title), fix_(fix) {}

  void on_work(Work& work) override {
    if (work.kernel() == nullptr || work.unclaimed == 0) return;
    const Nanoseconds time = work.time.duration();
    if (time <= kShortKernel) return;
    std::optional<Fault> fault = judge_(*work.kernel(), work.card);
    // A collective is small so as to leave room.
    if (!fault || trace::is_collective(work.symbol) || is_one_of(exempt_, work.symbol)) return;
    const Nanoseconds saving =
        work.claim(std::min(share_of(work.unclaimed, fault->share), time - kShortKernel));
    kernels_.add({work.symbol, std::move(fault->words)}, {1, time, saving});
  }

  [[nodiscard]] std::optional<Finding> finding() const override {
    Finding finding{
        .title = std::string(title_), .saving = kernels_.total().saving, .fix = std::string(fix_)};
    kernels_.name_worst(finding.evidence, [](const Key& key, const Cases& launches) {
      return fmt::format("{}: {}; {} in {}", kernel_words(key.first), key.second,
                         time_words(launches.time), counted(launches.count, "launch", "launches"));
    });
    return finding;
  }

 private:
  using Key = std::pair<std::string_view, std::string>;

  Judge judge_;
  std::span<const std::string_view> exempt_;
  std::string_view title_;
  std::string_view fix_;
  TopContributors<Key> kernels_;
};

// The same work is taken to spread evenly over all the multiprocessors.
std::optional<Fault> judge_grid(const trace::DetailedKernel& kernel, const DeviceLimits* card) {
  if (card == nullptr) return std::nullopt;
  const double blocks = blocks_of(kernel);
  const double used = blocks / card->multiprocessors();
  // A whole graph's record has no grid.
  if (blocks == 0 || used > 0.75) return std::nullopt;
  return Fault{1 - used, fmt::format("{} for {} multiprocessors",
                                     counted(static_cast<std::uint64_t>(blocks), "block"),
                                     card->multiprocessors())};
}

// Speed is taken to follow occupancy up to a half, beyond which few kernels gain much.
std::optional<Fault> judge_occupancy(const trace::DetailedKernel& kernel,
                                     const DeviceLimits* card) {
  constexpr double kLow = 1.0 / 3;
  constexpr double kEnough = 0.5;
  if (card == nullptr) return std::nullopt;
  const std::optional<Occupancy> occupancy = card->occupancy(kernel);
  if (!occupancy || occupancy->share > kLow) return std::nullopt;
  // More room is of no use to a grid that is all on the card already.
  const double room = 1.0 * occupancy->blocks * card->multiprocessors();
  if (blocks_of(kernel) <= room) return std::nullopt;
  return Fault{1 - std::max(occupancy->share / kEnough, room / blocks_of(kernel)),
               fmt::format("{:.3g}%, limited by {}", 100 * occupancy->share, occupancy->limit)};
}

// Time is taken to follow the part of a thread's state that is in local memory. How often that is
// touched is unknown, so the estimate stays well below the whole.
std::optional<Fault> judge_local_memory(const trace::DetailedKernel& kernel,
                                        const DeviceLimits* /*card*/) {
  // sinf and its kin keep up to this much for huge arguments, and seldom touch it.
  constexpr std::uint32_t kSeldomUsedBytes = 40;
  constexpr double kLargestShare = 0.6;
  const double bytes = kernel.local_bytes_per_thread;
  if (bytes <= kSeldomUsedBytes) return std::nullopt;
  return Fault{std::min(kLargestShare, bytes / (bytes + (4.0 * kernel.registers_per_thread))),
               fmt::format("{} a thread, beside {} registers",
                           size_words(kernel.local_bytes_per_thread), kernel.registers_per_thread)};
}

}  // namespace

std::unique_ptr<Rule> small_grid() {
  return std::make_unique<KernelRule>(
      judge_grid, std::span<const std::string_view>(), "Grids too small for the card",
      "Launch several blocks for each multiprocessor: size the grid by the data, batch small "
      "problems in one launch, or run independent ones in streams of their own.");
}

std::unique_ptr<Rule> low_occupancy() {
  return std::make_unique<KernelRule>(
      judge_occupancy, kTunedLibraries, "Low theoretical occupancy",
      "Ease the limit: ask for less shared memory, cap registers with __launch_bounds__, or use "
      "blocks of 128 threads or more. A kernel that already saturates memory or arithmetic gains "
      "nothing.");
}

std::unique_ptr<Rule> local_memory() {
  return std::make_unique<KernelRule>(
      judge_local_memory, kTunedLibraries, "Kernels use local memory",
      "nvcc -Xptxas -v tells arrays from spilled registers. Index a thread's arrays by constants, "
      "with #pragma unroll, or move them to shared memory. For spills, allow more registers.");
}

}  // namespace gprof_lite::analysis::advice
