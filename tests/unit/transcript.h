#pragma once

#include <algorithm>
#include <bit>
#include <string>
#include <tuple>
#include <vector>

#include "trace/stream.h"

namespace gprof_lite::trace {

using Lines = std::vector<std::string>;

// Writes down every field of every event, with the place that stream.h gives it in a replay.
class Transcript : public EventSink {
 public:
  [[nodiscard]] Lines lines() const { return texts(entries_); }
  [[nodiscard]] Lines lines_in_replay_order() const {
    std::vector<Entry> sorted = entries_;
    std::ranges::sort(sorted, {},
                      [](const Entry& entry) { return std::pair(entry.place, entry.number); });
    return texts(sorted);
  }
  [[nodiscard]] Lines lines_of(const std::string& kind) const {
    Lines found = lines();
    std::erase_if(found, [&](const std::string& line) { return !line.starts_with(kind + ' '); });
    return found;
  }
  [[nodiscard]] std::size_t names() const { return names_.size() - 1; }

  void add(const Name& e) override { names_.emplace_back(e.text); }
  void add(const ProcessStart& e) override {
    note(first(0), "start", e.time, e.pid, e.rank, name(e.host), name(e.command));
  }
  void add(const DriverReady& e) override { note(first(1), "ready", e.traces_unified_memory); }
  void add(const Device& e) override {
    note(first(2), "device", e.id, name(e.name),
         std::bit_cast<std::array<std::uint64_t, sizeof e.properties / 8>>(e.properties), e.uuid,
         e.ecc_enabled);
  }
  void add(const Context& e) override { note(first(3), "context", e.id, e.device, e.null_stream); }
  void add(const Stream& e) override {
    note(first(4), "stream", e.id, e.context, e.priority, e.flag, e.correlation);
  }
  void add(const ObjectName& e) override { note(first(5), "object", e.kind, e.id, e.text); }
  void add(const ApiName& e) override {
    note(first(6), "function", e.function.layer, e.function.id, name(e.name));
  }
  void add(const ApiMuted& e) override { note(first(7), "muted", e.function.layer, e.function.id); }

  void add(const Window& e) override { note(at(e.time, 0), "window", e.time, e.open); }
  void add(const Copy& e) override {
    note(at(e.time.start, 1), "copy", e.kind, e.source, e.destination, e.bytes, e.time, e.queue,
         e.correlation, e.flags, e.graph);
  }
  void add(const Memset& e) override {
    note(at(e.time.start, 2), "memset", e.memory, e.bytes, e.time, e.queue, e.correlation, e.flags,
         e.value, e.graph);
  }
  void add(const PeerCopy& e) override {
    note(at(e.time.start, 3), "peer", e.kind, e.source, e.destination, e.bytes, e.time, e.queue,
         e.correlation, e.flags, e.graph, e.source_device, e.source_context, e.destination_device,
         e.destination_context);
  }
  void add(const Kernel& e) override { add(DetailedKernel{e, e.time.end}); }
  void add(const DetailedKernel& e) override {
    note(at(e.time.start, e.serialised != 0 ? 4 : 5), "kernel", name(e.name), e.serialised, e.time,
         e.queue, e.correlation, e.grid, e.block, e.registers_per_thread, e.static_shared_bytes,
         e.dynamic_shared_bytes, e.completed, e.queued, e.submitted, e.grid_id, e.graph_node,
         e.local_bytes_total, e.local_bytes_per_thread, e.shared_bytes_executed, e.graph, e.cluster,
         e.launch_type);
  }
  void add(const ApiCall& e) override {
    note(at(e.time.start, e.function.layer == ApiLayer::driver ? 6 : 7), "call", e.function.layer,
         e.function.id, e.time, e.thread, e.correlation, e.result);
  }
  void add(const Marker& e) override {
    note(at(e.time, 8), "marker", e.kind, e.text, e.thread, name(e.domain), e.id, e.time);
  }
  void add(const UnifiedMemory& e) override {
    note(at(e.time.start, 9), "unified", e.kind, e.time, e.value, e.address, e.source,
         e.destination, e.flags);
  }
  void add(const Allocation& e) override {
    note(at(e.time, 10), "allocation", e.freed, e.address, e.bytes, e.memory, e.time, e.queue,
         e.correlation);
  }

  void add(const Counter& e) override {
    note(last(-4), "counter", e.id, name(e.name), name(e.label), name(e.dimension), e.kind, e.unit);
  }
  void add(const CounterValue& e) override {
    note(last(-3), "value", e.queue, e.correlation, name(e.kernel), e.counter, e.duration,
         std::bit_cast<std::int64_t>(e.value), name(e.reason));
  }
  void add(const Uncounted& e) override {
    note(last(-2), "uncounted", e.count, e.device, name(e.kernel), name(e.detail), e.kind);
  }
  void add(const FailedCall& e) override {
    note(last(-1), "failed", e.function.layer, e.function.id, e.result, e.count, e.time,
         name(e.kernel));
  }
  void add(const Problem& e) override {
    const char* kind = e.kind == ProblemKind::not_shown ? "unshown" : "problem";
    note(last(0), e.kind == ProblemKind::damaged_profile ? "damage" : kind, e.count, e.text,
         e.kind);
  }
  void add(const ProcessEnd& e) override { note(last(1), "end", e.time); }
  void add(const RunEnd& e) override { note(last(2), "run", e.origin, e.code, e.signal); }

 private:
  using Place = std::tuple<int, Nanoseconds, int>;
  struct Entry {
    Place place;
    std::size_t number;
    std::string text;
  };

  static Place first(int rank) { return {0, 0, rank}; }
  static Place at(Nanoseconds time, int rank) { return {1, time, rank}; }
  static Place last(int rank) { return {2, 0, rank}; }

  static Lines texts(const std::vector<Entry>& entries) {
    Lines lines;
    for (const Entry& entry : entries) lines.push_back(entry.text);
    return lines;
  }

  template <class Field>
  static std::string show(const Field& field) {
    if constexpr (std::is_same_v<Field, std::string_view>) {
      return " '" + std::string(field) + "'";
    } else if constexpr (std::is_same_v<Field, Span>) {
      return show(field.start) + show(field.end);
    } else if constexpr (std::is_same_v<Field, Queue>) {
      return show(field.device) + show(field.context) + show(field.stream);
    } else if constexpr (std::is_scalar_v<Field>) {
      return ' ' + std::to_string(static_cast<std::int64_t>(field));
    } else {
      std::string text;
      for (const auto& element : field) text += show(element);
      return text;
    }
  }

  void note(Place place, std::string text, const auto&... fields) {
    ((text += show(fields)), ...);
    entries_.push_back({place, entries_.size(), std::move(text)});
  }
  [[nodiscard]] std::string_view name(NameId id) const { return names_.at(id); }

  Lines names_{""};
  std::vector<Entry> entries_;
};

}  // namespace gprof_lite::trace
