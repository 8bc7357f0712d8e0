#include "analysis/timeline/slices.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <tuple>
#include <unordered_map>

#include "analysis/names.h"
#include "analysis/timeline/lanes.h"
#include "base/text.h"

namespace gprof_lite::analysis::timeline {
namespace {

// An open range holds its name, and there can be as many as there are rows.
constexpr std::size_t kLongestRangeName = 2048;

bool can_queue_work(std::string_view function) {
  return std::ranges::any_of(std::array{"Launch", "Memcpy", "Memset"}, [&](const char* part) {
    return function.find(part) != std::string_view::npos;
  });
}

class Slicer final : public NameTable {
 public:
  Slicer(Detail detail, const std::function<void(const Slice&)>& take)
      : detail_(detail), take_(take) {}

  using NameTable::add;

  void add(const trace::Kernel& kernel) override { add(trace::DetailedKernel{kernel}); }

  void add(const trace::DetailedKernel& kernel) override {
    const auto& [grid, block] = std::tie(kernel.grid, kernel.block);
    describe(R"("grid":[{},{},{}],"block":[{},{},{}],"registers_per_thread":{},"shared_bytes":{})",
             grid[0], grid[1], grid[2], block[0], block[1], block[2], kernel.registers_per_thread,
             std::uint64_t{kernel.static_shared_bytes} + kernel.dynamic_shared_bytes);
    if (kernel.local_bytes_per_thread != 0) {
      describe(R"("local_bytes_per_thread":{})", kernel.local_bytes_per_thread);
    }
    add_work(kernel, Category::kernel, [&] { return kernel_name(text(kernel.name), demangles()); });
  }

  void add(const trace::Copy& copy) override {
    describe(R"("bytes":{})", copy.bytes);
    describe_memory("source_memory", copy.source);
    describe_memory("destination_memory", copy.destination);
    add_work(copy, Category::copy, [&] { return copy_name(copy.kind); });
  }

  void add(const trace::PeerCopy& copy) override {
    describe(R"("source_device":{},"destination_device":{})", copy.source_device,
             copy.destination_device);
    add(static_cast<const trace::Copy&>(copy));
  }

  void add(const trace::Memset& memset) override {
    describe(R"("bytes":{},"value":{})", memset.bytes, memset.value);
    describe_memory("memory", memset.memory);
    add_work(memset, Category::memset, [] { return std::string(kMemsetName); });
  }

  void add(const trace::ApiCall& call) override {
    if (!is_timed(call)) return;
    const auto [entry, is_new] = call_categories_.try_emplace(Operation::call(call.function));
    const std::string& name = function_name(call.function);
    if (is_new) entry->second = can_queue_work(name) ? Category::launch : Category::call;
    if (call.result != 0) describe(R"("result":{})", call.result);
    emit({.kind = LaneKind::calls, .owner = call.thread},
         {call.time, entry->second, name, details_, call.correlation});
  }

  void add(const trace::UnifiedMemory& event) override {
    using Kind = trace::UnifiedMemoryKind;
    if (!is_valid(event)) return;
    const bool is_fault = event.kind == Kind::cpu_fault || event.kind == Kind::gpu_fault;
    describe(R"("address":"{:#x}")", event.address);
    if (event.kind == Kind::gpu_fault) describe(R"("fault_groups":{})", event.value);
    if (!is_fault && event.kind != Kind::throttle) describe(R"("bytes":{})", event.value);
    const trace::Nanoseconds end = is_instant(event.kind) ? event.time.start : event.time.end;
    emit({is_fault ? LaneKind::faults : LaneKind::migrations,
          event.kind == Kind::cpu_fault ? LaneKey::kHost : owning_device(event)},
         {{event.time.start, end},
          Category::unified_memory,
          unified_memory_name(event.kind),
          details_});
  }

  void add(const trace::Marker& marker) override {
    if (marker.time == 0) return;
    const LaneKey key{.kind = LaneKind::ranges, .owner = marker.thread, .scope = marker.domain};
    const std::string_view name = or_unnamed(first_bytes(marker.text, kLongestRangeName));
    Slice slice{{marker.time, marker.time}, Category::mark, name};
    if (marker.kind == trace::MarkerKind::mark) {
      emit(key, slice);
      return;
    }
    last_ = std::max(last_, marker.time);
    if (marker.kind == trace::MarkerKind::range_end) {
      end_range(marker.id, marker.time, "");
      return;
    }
    end_range(marker.id, marker.time, kUnfinished);
    if (!lanes_.open(key, slice)) return;
    open_ranges_[marker.id] = {std::string(name), marker.time, slice.lane, slice.row, ++started_};
    open_in_lanes_[{slice.lane, started_}] = marker.id;
  }

  // Or the time between two windows would look idle.
  void add(const trace::Window& window) override {
    if (window.open == 0) {
      paused_ = window.time;
    } else if (const auto start = std::exchange(paused_, 0); start != 0 && start < window.time) {
      Slice slice{{start, window.time}, Category::pause, "Profiling off"};
      if (lanes_.place({LaneKind::pauses}, slice)) take_(slice);
    }
  }

  Layout finish() {
    while (!open_in_lanes_.empty()) end_range(open_in_lanes_.rbegin()->second, last_, kUnfinished);
    return lanes_.layout(objects(), [this](trace::NameId domain) { return text(domain); });
  }

 private:
  static constexpr std::string_view kUnfinished = R"("unfinished":true)";

  struct OpenRange {
    std::string name;
    trace::Nanoseconds start;
    std::uint32_t lane;
    std::uint32_t row;
    std::uint64_t number;  // in the order of the starts
  };

  [[nodiscard]] bool demangles() const { return detail_ == Detail::demangled; }

  // Adds to the details of the next slice.
  template <class... Values>
  void describe(fmt::format_string<Values...> members, Values&&... values) {
    if (detail_ == Detail::times_only) return;
    if (!details_.empty()) details_ += ',';
    fmt::format_to(std::back_inserter(details_), members, std::forward<Values>(values)...);
  }

  void describe_memory(std::string_view key, trace::MemoryKind kind) {
    if (kind != trace::MemoryKind::unknown) describe(R"("{}":"{}")", key, memory_word(kind));
  }

  void add_work(const auto& work, Category category, const auto& make_name) {
    if (!work.time.timed()) {
      details_.clear();
      return;
    }
    if (work.graph != 0) describe(R"("graph":{})", work.graph);
    std::string& name = work_names_[sample_of(work).operation];
    if (name.empty() && detail_ != Detail::times_only) name = make_name();
    emit({LaneKind::stream, work.queue.device, work.queue.stream, work.queue.context},
         {work.time, category, name, details_, work.correlation});
  }

  void emit(LaneKey key, Slice slice) {
    last_ = std::max(last_, slice.time.end);
    if (lanes_.place(key, slice)) take_(slice);
    details_.clear();
  }

  void end_range(std::uint32_t id, trace::Nanoseconds end, std::string_view details) {
    const auto node = open_ranges_.extract(id);
    if (!node) return;
    const OpenRange& range = node.mapped();
    const auto later = open_in_lanes_.erase(open_in_lanes_.find({range.lane, range.number}));
    const bool is_innermost = later == open_in_lanes_.end() || later->first.first != range.lane;
    const Slice slice{{range.start, end}, Category::range, range.name,  details, 0,
                      range.lane,         range.row,       is_innermost};
    lanes_.close(slice);
    take_(slice);
  }

  Detail detail_;
  const std::function<void(const Slice&)>& take_;
  Lanes lanes_;
  std::string details_;
  std::unordered_map<Operation, std::string, Operation::Hash> work_names_;
  std::unordered_map<Operation, Category, Operation::Hash> call_categories_;
  std::unordered_map<std::uint32_t, OpenRange> open_ranges_;
  // Their ids, by lane and number.
  std::map<std::pair<std::uint32_t, std::uint64_t>, std::uint32_t> open_in_lanes_;
  std::uint64_t started_ = 0;
  trace::Nanoseconds last_ = 0;
  trace::Nanoseconds paused_ = 0;
};

}  // namespace

std::string_view word(Category category) {
  constexpr std::array kWords = {"kernel", "copy",  "memset", "unified_memory", "call",
                                 "launch", "range", "mark",   "pause"};
  return kWords.at(static_cast<std::size_t>(category));
}

Layout lay_out(const ProcessReport& process, Detail detail,
               const std::function<void(const Slice&)>& take) {
  Slicer slicer(detail, take);
  if (process.events) process.events->replay(slicer);
  return slicer.finish();
}

}  // namespace gprof_lite::analysis::timeline
