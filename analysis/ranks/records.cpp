// Goes through a process's records in time order, and gives each moment of each GPU to one
// activity: a kernel, or else a copy, or else communication, or else whatever the host was doing.
#include "analysis/ranks/records.h"

#include <fmt/format.h>

#include <map>
#include <queue>
#include <ranges>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "analysis/names.h"
#include "analysis/stacks/tree.h"
#include "analysis/steps/loop.h"
#include "base/text.h"
#include "trace/collectives.h"

namespace gprof_lite::analysis::ranks {
namespace {

// Of overlapping intervals, the one that ends last stands for all.
struct Latest {
  Nanoseconds end = 0;
  std::uint32_t what = 0;
  trace::StackId site = trace::kNoStack;
  Record::Kind kind = Record::Kind::kernel;

  void add(const Record& record, trace::StackId at = trace::kNoStack) {
    if (record.time.end > end) *this = {record.time.end, record.what, at, record.kind};
  }
};

struct GpuState {
  using End = std::pair<Nanoseconds, std::size_t>;  // and an index of `collectives`

  RankTrace trace;
  Nanoseconds now = 0;
  Latest kernel;
  Latest copy;
  Latest communication;
  std::priority_queue<End, std::vector<End>, std::greater<>> running;
  std::vector<Nanoseconds> pending;  // by activity, since the end of the last collective
  std::vector<std::uint32_t> touched;
};

enum class Role : std::uint8_t { computation, whole_graph, collective, communication, set_up };

Role role_of_kernel(std::string_view symbol) {
  if (trace::waits_for_all_ranks(symbol)) return Role::collective;
  if (trace::is_collective(symbol)) return Role::communication;
  return symbol.starts_with("[CUDA graph ") ? Role::whole_graph : Role::computation;
}

Role role_of_mpi_call(std::string_view name) {
  if (trace::waits_for_all_ranks(name)) return Role::collective;
  return name.starts_with("MPI_Init") || name == "MPI_Finalize" ? Role::set_up
                                                                : Role::communication;
}

class RankTracer {
 public:
  RankTracer(const Recording& recording, const NameTable& names)
      : recording_(recording), names_(names), facts_(recording.facts) {
    for (const trace::Frame& frame : recording.frames) tree_.add(frame, names);
    for (trace::NameId id = 0; id <= recording.names; ++id) {
      kernel_roles_.push_back(role_of_kernel(names.text(id)));
      if (id != trace::kNoName) sequence_.add(trace::Name{names.text(id)});
    }
    for (const std::string& name : recording.ranges) mpi_roles_.push_back(role_of_mpi_call(name));
  }

  void add(const Record& record) {
    using enum Record::Kind;
    if (record.kind <= memset) return add_gpu_work(record);
    if (record.kind == mpi) return add_mpi_call(record);
    // A thread that never calls CUDA, such as a logger's, does not hold up the GPU.
    if (record.kind != range_end && !recording_.cuda_threads.empty() &&
        !std::ranges::binary_search(recording_.cuda_threads, record.where))
      return;
    for (auto& [device, gpu] : gpus_) advance(gpu, record.time.start);
    if (record.kind == call) call_.add(record, site_of(record));
    if (record.kind == sample && site_of(record) != trace::kNoStack)
      sample_.add(record, site_of(record));
    if (record.kind == range_start) {
      open_ranges_[range_order_[record.link] = ++ranges_] = record.what;
    } else if (record.kind == range_end) {
      if (const auto order = range_order_.extract(record.link)) open_ranges_.erase(order.mapped());
    }
  }

  std::vector<RankTrace> finish() {
    const steps::Loop loop = find_loop(sequence_);
    std::vector<RankTrace> ranks;
    for (auto& [device, gpu] : gpus_) advance(gpu, gpu.communication.end);
    for (auto& [device, gpu] : gpus_) {
      if (gpu.communication.end == 0) continue;
      RankTrace& rank = ranks.emplace_back(std::move(gpu.trace));
      for (Collective& each : rank.collectives) each.step = step_of(loop.cuts, each.step);
      std::ranges::sort(rank.collectives, {}, [](const Collective& each) {
        return std::tuple(each.time.end, each.time.start, each.name);
      });
      rank.activities = activities_;
      const RankFacts own = std::exchange(rank.facts, facts_);
      rank.facts.device = device;
      rank.facts.overlap = own.overlap;
      rank.facts.other_operations = own.other_operations;
      if (facts_.lacks_end) rank.facts.outside_mpi.reset();
    }
    return ranks;
  }

 private:
  static std::uint32_t step_of(const steps::Cuts& cuts, std::size_t item) {
    const auto numbers =
        std::views::iota(std::uint32_t{0}, static_cast<std::uint32_t>(cuts.size()));
    const auto later =
        std::ranges::partition_point(numbers, [&](std::uint32_t cut) { return cuts[cut] <= item; });
    return cuts.empty() ? 0 : later == numbers.end() ? Collective::kAfterLoop : *later;
  }

  [[nodiscard]] trace::StackId site_of(const Record& record) const {
    return tree_[tree_.find(record.link)].site;
  }

  GpuState& gpu_at(std::uint32_t device, Nanoseconds time) {
    GpuState& gpu = gpus_[device];
    if (gpu.now == 0) gpu.now = time;
    advance(gpu, time);
    return gpu;
  }

  void add_gpu_work(const Record& work) {
    GpuState& gpu = gpu_at(work.where, work.time.start);
    const trace::Queue queue{.device = work.where};
    if (work.kind == Record::Kind::memset) sequence_.add(trace::Memset{work.time, queue});
    if (work.kind == Record::Kind::copy)
      sequence_.add(trace::Copy{work.time, queue, 0, 0, static_cast<trace::CopyKind>(work.what)});
    if (work.kind != Record::Kind::kernel) return gpu.copy.add(work);
    sequence_.add(trace::DetailedKernel{{work.time, queue, 0, work.what}});
    // Correlation ids wrap around, and work in a conditional node has none.
    if (work.link != 0)
      launch_ += static_cast<std::int32_t>(work.link - static_cast<std::uint32_t>(launch_));
    const Role role = kernel_roles_[work.what];
    if (role == Role::whole_graph) facts_.has_whole_graphs = true;
    if (role <= Role::whole_graph) return gpu.kernel.add(work);
    facts_.has_nccl = true;
    add_communication(gpu, work, role, names_.text(work.what), launch_);
  }

  void add_mpi_call(const Record& call) {
    facts_.outside_mpi =
        facts_.outside_mpi ? *facts_.outside_mpi + saturating_sub(call.time.start, mpi_until_) : 0;
    mpi_until_ = std::max(mpi_until_, call.time.end);
    const Role role = mpi_roles_[call.what];
    if (role == Role::set_up) return;
    add_communication(gpu_at(facts_.device, call.time.start), call, role,
                      recording_.ranges[call.what], 0);
  }

  void add_communication(GpuState& gpu, const Record& record, Role role, std::string_view name,
                         std::int64_t launch) {
    gpu.communication.add(record);
    if (role != Role::collective) {
      ++gpu.trace.facts.other_operations;
      return;
    }
    // Until the loop is known, `step` holds the index of the latest GPU operation.
    const auto item = static_cast<std::uint32_t>(saturating_sub(sequence_.items.size(), 1));
    gpu.running.emplace(record.time.end, gpu.trace.collectives.size());
    gpu.trace.collectives.push_back({record.time,
                                     std::hash<std::string_view>()(name),
                                     launch,
                                     item,
                                     0,
                                     {},
                                     gpu.trace.facts.overlap});
  }

  void advance(GpuState& gpu, Nanoseconds time) {
    for (; !gpu.running.empty() && gpu.running.top().first <= time; gpu.running.pop()) {
      spend(gpu, gpu.running.top().first);
      for (const std::uint32_t activity : gpu.touched) {
        const Nanoseconds spent =
            std::min(std::exchange(gpu.pending[activity], 0), Spent::kMaxTime);
        gpu.trace.spent.push_back({spent & Spent::kMaxTime, activity & Spent::kMaxActivity});
      }
      gpu.touched.clear();
      Collective& ended = gpu.trace.collectives[gpu.running.top().second];
      ended.spent = static_cast<std::uint32_t>(gpu.trace.spent.size());
      ended.overlap = gpu.trace.facts.overlap;
    }
    spend(gpu, time);
  }

  void spend(GpuState& gpu, Nanoseconds time) {
    while (gpu.now < time) {
      const Latest* current = nullptr;
      for (const Latest* each : {&sample_, &call_, &gpu.communication, &gpu.copy, &gpu.kernel}) {
        if (each->end > gpu.now) current = each;
      }
      const Nanoseconds until = current != nullptr ? std::min(current->end, time) : time;
      const Nanoseconds communication =
          saturating_sub(std::min(gpu.communication.end, until), gpu.now);
      gpu.trace.facts.overlap.communication += communication;
      if (current != &gpu.communication) gpu.trace.facts.overlap.hidden += communication;
      const std::uint32_t activity =
          activity_id(current != nullptr ? *current : Latest{.kind = Record::Kind::sample},
                      current == &gpu.communication);
      if (activity >= gpu.pending.size()) gpu.pending.resize(activity + 1);
      if (gpu.pending[activity] == 0) gpu.touched.push_back(activity);
      gpu.pending[activity] += until - std::exchange(gpu.now, until);
    }
  }

  std::uint32_t activity_id(const Latest& doing, bool communicates) {
    const bool on_host = doing.kind >= Record::Kind::call;
    const std::uint32_t range =
        on_host && !open_ranges_.empty() ? open_ranges_.rbegin()->second : 0;
    // 3 bits, 21 for a name or a function, 24 for a stack, and 16.
    const std::uint64_t key = static_cast<std::uint64_t>(doing.kind) << 61 |
                              std::uint64_t{doing.what} << 40 | std::uint64_t{doing.site} << 16 |
                              range;
    if (const auto known = activity_ids_.find(key); known != activity_ids_.end())
      return known->second;
    const auto id = static_cast<std::uint32_t>(activity_ids_.size());
    if (id == Spent::kMaxActivity) return id;  // which has no line
    const ActivityKind kind = on_host                              ? ActivityKind::host
                              : communicates                       ? ActivityKind::communication
                              : doing.kind == Record::Kind::kernel ? ActivityKind::kernel
                                                                   : ActivityKind::copy;
    activities_ += fmt::format("{}{}\t{}\n", static_cast<char>(kind), printable(name_of(doing)),
                               printable(recording_.ranges[range]));
    return activity_ids_[key] = id;
  }

  [[nodiscard]] std::string name_of(const Latest& doing) const {
    using enum Record::Kind;
    if (doing.kind == kernel) return names_.text(doing.what);
    if (doing.kind == copy) return copy_name(static_cast<trace::CopyKind>(doing.what));
    if (doing.kind == memset) return std::string(kMemsetName);
    if (doing.kind == mpi) return recording_.ranges[doing.what];
    std::string site = doing.site != trace::kNoStack ? tree_[doing.site].place->label() : "";
    if (doing.kind != call) return site;
    const Operation function(Operation::Kind::call, doing.what);
    return names_.function_name(function.function()) + (site.empty() ? "" : " at " + site);
  }

  const Recording& recording_;
  const NameTable& names_;
  RankFacts facts_;
  stacks::Tree tree_;
  steps::Sequence sequence_;
  std::vector<Role> kernel_roles_;
  std::vector<Role> mpi_roles_;
  std::map<std::uint32_t, GpuState> gpus_;
  std::int64_t launch_ = 0;
  Nanoseconds mpi_until_ = 0;
  Latest call_;
  Latest sample_;
  std::uint64_t ranges_ = 0;
  std::map<std::uint64_t, std::uint32_t> open_ranges_;            // by the order of their starts
  std::unordered_map<std::uint32_t, std::uint64_t> range_order_;  // by their ids
  std::unordered_map<std::uint64_t, std::uint32_t> activity_ids_;
  std::string activities_;
};

}  // namespace

std::vector<RankTrace> trace_ranks(const Recording& recording, const NameTable& names) {
  RankTracer tracer(recording, names);
  recording.records.for_each([&tracer](const Record& record) { tracer.add(record); });
  return tracer.finish();
}

}  // namespace gprof_lite::analysis::ranks
