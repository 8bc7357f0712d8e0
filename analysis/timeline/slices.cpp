#include "analysis/timeline/slices.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <unordered_map>
#include <utility>

#include "analysis/attribution/origins.h"
#include "analysis/critical_path/critical_path.h"
#include "analysis/names.h"
#include "analysis/timeline/lanes.h"
#include "base/json_writer.h"
#include "base/text.h"

namespace gprof_lite::analysis::timeline {
namespace {

// Bounds memory: every open range stores its name, and up to Lanes::kMaxRows can be open.
constexpr std::size_t kMaxRangeNameBytes = 2048;

bool can_queue_work(std::string_view function) {
  return std::ranges::any_of(std::array{"Launch", "Memcpy", "Memset"}, [&](const char* part) {
    return function.find(part) != std::string_view::npos;
  });
}

class Slicer final : public NameTable {
 public:
  Slicer(Detail detail, const std::function<void(const Slice&)>& on_slice, stacks::Tree* tree)
      : detail_(detail), on_slice_(on_slice) {
    if (tree != nullptr) origins_.emplace(*tree, *this);
  }

  using NameTable::add;

  void add(const trace::Frame& frame) override { track_origin(frame); }
  void add(const trace::GraphNode& node) override { track_origin(node); }

  void add(const trace::Kernel& kernel) override { add(trace::DetailedKernel{kernel}); }

  void add(const trace::DetailedKernel& kernel) override {
    describe("grid", kernel.grid);
    describe("block", kernel.block);
    describe("registers_per_thread", kernel.registers_per_thread);
    describe("shared_bytes",
             std::uint64_t{kernel.static_shared_bytes} + kernel.dynamic_shared_bytes);
    describe_nonzero("local_bytes_per_thread", kernel.local_bytes_per_thread);
    const bool demangle = detail_ == Detail::demangled;
    add_work(kernel, Category::kernel, [&] { return kernel_name(text(kernel.name), demangle); });
  }

  void add(const trace::Copy& copy) override {
    describe("bytes", copy.bytes);
    describe_memory("source_memory", copy.source);
    describe_memory("destination_memory", copy.destination);
    add_work(copy, Category::copy, [&] { return copy_name(copy.kind); });
  }

  void add(const trace::PeerCopy& copy) override {
    describe("source_device", copy.source_device);
    describe("destination_device", copy.destination_device);
    add(static_cast<const trace::Copy&>(copy));
  }

  void add(const trace::Memset& memset) override {
    describe("bytes", memset.bytes);
    describe("value", memset.value);
    describe_memory("memory", memset.memory);
    add_work(memset, Category::memset, [] { return std::string(kMemsetName); });
  }

  void add(const trace::ApiCall& call) override {
    track_origin(call);
    if (!is_timed(call)) return;
    const auto [entry, is_new] = call_categories_.try_emplace(Operation::call(call.function));
    const std::string& name = function_name(call.function);
    if (is_new) entry->second = can_queue_work(name) ? Category::launch : Category::call;
    describe_nonzero("result", call.result);
    emit({.kind = LaneKind::calls, .owner = call.thread},
         {call.time, entry->second, name, details_.text(), call.correlation}, stack_of(call));
  }

  void add(const trace::UnifiedMemory& event) override {
    using Kind = trace::UnifiedMemoryKind;
    if (!is_valid(event)) return;
    const bool is_fault = event.kind == Kind::cpu_fault || event.kind == Kind::gpu_fault;
    describe("address", fmt::format("{:#x}", event.address));
    if (event.kind == Kind::gpu_fault) describe("fault_groups", event.value);
    if (!is_fault && event.kind != Kind::throttle) describe("bytes", event.value);
    const trace::Nanoseconds end = is_instant(event.kind) ? event.time.start : event.time.end;
    emit({is_fault ? LaneKind::faults : LaneKind::migrations,
          event.kind == Kind::cpu_fault ? LaneKey::kHost : owning_device(event)},
         {{event.time.start, end},
          Category::unified_memory,
          unified_memory_name(event.kind),
          details_.text()});
  }

  void add(const trace::Marker& marker) override {
    track_origin(marker);
    if (marker.time == 0) return;
    const LaneKey key{.kind = LaneKind::ranges, .owner = marker.thread, .scope = marker.domain};
    const std::string_view name = or_unnamed(first_bytes(marker.text, kMaxRangeNameBytes));
    Slice slice{{marker.time, marker.time}, Category::mark, name};
    if (marker.kind == trace::MarkerKind::mark) {
      emit(key, slice);
      return;
    }
    latest_time_ = std::max(latest_time_, marker.time);
    if (marker.kind == trace::MarkerKind::range_end) {
      end_range(marker.id, marker.time, true);
      return;
    }
    end_range(marker.id, marker.time, false);
    if (!lanes_.open(key, slice)) return;
    open_ranges_[marker.id] = {std::string(name), marker.time, slice.lane, slice.row,
                               ++ranges_started_};
    open_in_lanes_[{slice.lane, ranges_started_}] = marker.id;
  }

  // The time between two profiling windows gets a slice, so that it does not look idle.
  void add(const trace::Window& window) override {
    if (window.open == 0) {
      paused_at_ = window.time;
    } else if (const auto start = std::exchange(paused_at_, 0); start != 0 && start < window.time) {
      Slice slice{{start, window.time}, Category::pause, "Profiling off"};
      if (lanes_.place({LaneKind::pauses}, slice)) on_slice_(slice);
    }
  }

  // Each slice is named for the thread or stream that held the run up.
  void add_path(const critical_path::Report& path) {
    for (const auto& [time, lane] : path.intervals) {
      emit({LaneKind::critical_path}, {time, Category::critical_path, path.lanes[lane]});
    }
  }

  Layout finish() {
    while (!open_in_lanes_.empty()) end_range(open_in_lanes_.rbegin()->second, latest_time_, false);
    return lanes_.layout(objects(), [this](trace::NameId domain) { return text(domain); });
  }

 private:
  struct OpenRange {
    std::string name;
    trace::Nanoseconds start;
    std::uint32_t lane;
    std::uint32_t row;
    std::uint64_t number;  // ranges are numbered in the order in which they start
  };

  void track_origin(const auto& event) {
    if (origins_) origins_->add(event);
  }

  trace::StackId stack_of(const auto& event) {
    return origins_ ? origins_->stack_of(event) : trace::kNoStack;
  }

  // Adds to the details of the next slice.
  void describe(std::string_view key, const auto& value) {
    if (detail_ != Detail::times_only) details_.member(key, value);
  }

  void describe_nonzero(std::string_view key, std::uint64_t value) {
    if (value != 0) describe(key, value);
  }

  void describe_memory(std::string_view key, trace::MemoryKind kind) {
    if (kind != trace::MemoryKind::unknown) describe(key, memory_word(kind));
  }

  void add_work(const auto& work, Category category, const auto& make_name) {
    if (!work.time.timed()) {
      details_.finish();
      return;
    }
    describe_nonzero("graph", work.graph);
    std::string& name = work_names_[sample_of(work).operation];
    if (name.empty() && detail_ != Detail::times_only) name = make_name();
    emit({LaneKind::stream, work.queue.device, work.queue.stream, work.queue.context},
         {work.time, category, name, details_.text(), work.correlation}, stack_of(work));
  }

  void emit(LaneKey key, Slice slice, trace::StackId stack = trace::kNoStack) {
    slice.stack = stack;
    latest_time_ = std::max(latest_time_, slice.time.end);
    if (lanes_.place(key, slice)) on_slice_(slice);
    details_.finish();
  }

  void end_range(std::uint32_t id, trace::Nanoseconds end, bool finished) {
    const auto node = open_ranges_.extract(id);
    if (!node) return;
    if (!finished) describe("unfinished", true);
    const OpenRange& range = node.mapped();
    const auto later = open_in_lanes_.erase(open_in_lanes_.find({range.lane, range.number}));
    const bool is_innermost = later == open_in_lanes_.end() || later->first.first != range.lane;
    const Slice slice{{range.start, end}, Category::range, range.name,  details_.text(), 0,
                      range.lane,         range.row,       is_innermost};
    lanes_.close(slice);
    on_slice_(slice);
    details_.finish();
  }

  Detail detail_;
  const std::function<void(const Slice&)>& on_slice_;
  Lanes lanes_;
  std::optional<attribution::Origins> origins_;
  JsonWriter details_{JsonWriter::Layout::compact};
  std::unordered_map<Operation, std::string, Operation::Hash> work_names_;
  std::unordered_map<Operation, Category, Operation::Hash> call_categories_;
  std::unordered_map<std::uint32_t, OpenRange> open_ranges_;
  // The ids of the open ranges, by lane and number.
  std::map<std::pair<std::uint32_t, std::uint64_t>, std::uint32_t> open_in_lanes_;
  std::uint64_t ranges_started_ = 0;
  trace::Nanoseconds latest_time_ = 0;
  trace::Nanoseconds paused_at_ = 0;
};

}  // namespace

std::string_view category_name(Category category) {
  constexpr std::array kNames = {"kernel", "copy",  "memset", "unified_memory", "call",
                                 "launch", "range", "mark",   "pause",          "critical_path"};
  return kNames.at(static_cast<std::size_t>(category));
}

Layout lay_out(const ProcessReport& process, Detail detail,
               const std::function<void(const Slice&)>& on_slice, stacks::Tree* tree) {
  Slicer slicer(detail, on_slice, tree);
  if (process.events) process.events->replay(slicer);
  if (process.critical_path) slicer.add_path(*process.critical_path);
  return slicer.finish();
}

}  // namespace gprof_lite::analysis::timeline
