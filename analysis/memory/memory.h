// What held a process's memory, by the line that allocated it.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analysis/report.h"
#include "analysis/stacks/tree.h"

namespace gprof_lite::analysis::memory {

using stacks::Place;
using trace::Nanoseconds;

struct Amount {
  std::uint64_t bytes = 0;
  std::uint64_t blocks = 0;
};

// Adds a block, or with a sign of -1 takes it away.
inline void add_to(Amount& total, std::uint64_t bytes, int sign = 1) {
  total.bytes += static_cast<std::uint64_t>(sign) * bytes;
  total.blocks += static_cast<std::uint64_t>(sign);
}

// A site, or for a stack without one its library or the size of its blocks. The report's tree owns
// the place.
struct Holder : Amount {
  const Place* place;
};

// What the driver's blocks were for at one moment. The first three are in use.
struct Account {
  std::uint64_t tensors = 0;    // from a framework's allocator
  std::uint64_t direct = 0;     // from the driver
  std::uint64_t libraries = 0;  // the same, for NVIDIA's libraries
  std::uint64_t cached = 0;     // in a pool, and unused

  [[nodiscard]] std::uint64_t in_use() const { return tensors + direct + libraries; }
};

// The rest of the GPU, by the driver's figures from about the same moment.
struct Surroundings {
  std::uint64_t capacity = 0;
  std::uint64_t outside = 0;                     // the context, code and other processes
  std::optional<std::uint64_t> other_processes;  // a part of that
};

struct Growth {
  const Place* place;
  std::uint64_t bytes;
  std::uint64_t rises;
  double pause;  // the steps from one rise to the next

  [[nodiscard]] std::uint64_t per_rise() const { return bytes / rises; }
  [[nodiscard]] std::uint64_t per_step() const {
    return static_cast<std::uint64_t>(static_cast<double>(per_rise()) / pause);
  }
};

struct Churn : Holder {  // the amount is all that it has freed
  bool is_cached;        // its blocks come from a pool, which is cheap
};

// The last of a site's requests that were refused.
struct Refusal {
  const Place* place;
  Nanoseconds time;
  std::uint64_t bytes;  // 0 if the profile does not say
  std::uint64_t count;
  trace::Allocator allocator;
  Account account;
  std::optional<Surroundings> surroundings;
  std::vector<Holder> holders;  // the largest few
  std::vector<Growth> growing;  // until then
  std::uint64_t beyond_steps;   // of what is in use, more than ever was up to the last step's end
};

// Memory over time. Each point holds until the next. Every peak is kept, to a thousandth of the
// run.
struct History {
  struct Point {
    Nanoseconds time;
    std::vector<std::uint64_t> by_site;  // for each of `sites`
    std::uint64_t in_use;                // by those and all others
    std::uint64_t cached;
  };
  std::vector<const Place*> sites;  // the largest few
  std::vector<Point> points;
};

enum class Space : std::uint8_t { device, pinned, managed };

// One GPU's memory, or all that is pinned, or all that is managed. Lists have the largest first.
struct Area {
  Space space = Space::device;
  std::uint32_t device = 0;

  Nanoseconds peak_time = 0;
  Account at_peak;  // of what is in use
  std::optional<Surroundings> surroundings;
  std::uint64_t peak_of_tensors = 0;
  std::uint64_t peak_with_cached = 0;
  std::vector<Holder> holders;  // at the peak
  std::map<trace::StackId, std::uint64_t> peak_by_stack;

  std::vector<Holder> never_freed;
  std::vector<Growth> growing;
  std::vector<Churn> churn;
  std::vector<Refusal> refusals;  // by time
  History history;

  // "GPU 0 memory", "pinned memory" or "managed memory".
  [[nodiscard]] std::string name() const;
};

struct Report {
  std::shared_ptr<stacks::Tree> tree = std::make_shared<stacks::Tree>();
  std::vector<Area> areas;  // the GPUs by their ids, then the others
};

// Replays the report's `events`, and adds its `memory`, sections and warnings. A profile without
// records of allocations gets only a warning.
void analyse(ProcessReport& process);

}  // namespace gprof_lite::analysis::memory
