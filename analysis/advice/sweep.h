// Goes through a run once, in the order of time. It gives each nanosecond to one part of the
// breakdown, and shows the rules the work and the gaps. Its memory follows the distinct names.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "analysis/advice/host.h"
#include "analysis/advice/rule.h"
#include "analysis/advice/start_up.h"
#include "analysis/attribution/launch_index.h"
#include "analysis/name_table.h"

namespace gprof_lite::analysis::advice {

struct Breakdown {
  Nanoseconds before_cuda = 0;
  Nanoseconds start_up = 0;
  Nanoseconds kernels = 0;
  Nanoseconds copies = 0;
  Nanoseconds idle = 0;
  Nanoseconds idle_before_work = 0;  // these two are parts of `idle`
  Nanoseconds idle_after_work = 0;
  Nanoseconds idle_in_waits = 0;  // and so is this
  std::string start_up_detail;
  std::map<std::uint32_t, Nanoseconds> kernels_by_gpu;
  bool from_start = false;  // or else of windows only
  bool has_unknown_card = false;

  [[nodiscard]] Nanoseconds after_start_up() const { return kernels + copies + idle; }
};

class Sweep : public NameTable {
 public:
  Sweep(const ProcessReport& process, const Rules& rules);

  using NameTable::add;
  void add(const trace::Device& device) override;
  void add(const trace::Stream& stream) override { start_up_.add(stream); }
  void add(const trace::Window& window) override;
  void add(const trace::DetailedKernel& kernel) override;
  void add(const trace::Copy& copy) override;
  void add(const trace::Memset& memset) override;
  void add(const trace::ApiCall& event) override;
  void add(const trace::Marker& marker) override;
  void add(const trace::UnifiedMemory& event) override;
  void add(const trace::ProcessEnd& end) override { end_ = std::max(end_, end.time); }

  // After the replay.
  Breakdown finish();

 private:
  // The kernels of one GPU, or its copies.
  struct Lane {
    std::optional<Work> last;  // which the rules have yet to see
    trace::Span alone{};       // when nothing hid that one
    Nanoseconds busy_until = 0;
  };
  struct Gpu {
    Lane kernels;
    Lane copies;
  };
  struct Function {
    std::string_view name;
    Activity activity;
  };

  void begin(Nanoseconds time, std::string_view call);
  void advance(Nanoseconds time);
  void spend_idle(Nanoseconds length, const Host::Doing& doing);
  void add_work(const auto& event, std::string_view symbol);
  void close_gap(const Work& after);
  void hand_over(Lane& lane, Nanoseconds next_start);
  Call interpret(const trace::ApiCall& event);

  const ProcessReport& process_;
  const Rules& rules_;
  double wall_share_;  // of a saving on one GPU, when several work side by side
  Breakdown breakdown_;
  StartUp start_up_;
  Host host_;
  std::shared_ptr<attribution::LaunchIndex> launches_;  // null if no launch was slow

  Nanoseconds now_ = 0;
  Nanoseconds end_ = 0;
  bool begun_ = false;
  bool open_ = false;
  unsigned windows_ = 0;
  Nanoseconds kernels_until_ = 0;
  Nanoseconds copies_until_ = 0;

  Gap gap_;
  std::optional<Work> before_;  // the work that ends last
  bool results_under_way_ = false;

  std::map<std::uint32_t, DeviceLimits> cards_;
  std::map<std::uint32_t, Gpu> gpus_;
  std::unordered_map<Operation, Function, Operation::Hash> functions_;
  std::unordered_set<trace::NameId> ids_run_;  // spares hashing a long symbol at every launch
  std::unordered_set<std::string_view> symbols_run_;
  std::unordered_set<trace::CorrelationId> untimed_;
};

}  // namespace gprof_lite::analysis::advice
