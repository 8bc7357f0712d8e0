// Events are formatted by hand: there can be many millions, and a tree for each would be most of
// the time.

#include "reporters/json/events.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <unordered_map>
#include <utility>

#include "analysis/name_table.h"
#include "analysis/names.h"
#include "analysis/nvtx/open_names.h"
#include "analysis/summary/unified_memory_statistics.h"
#include "reporters/json/values.h"
#include "reporters/trimmed_rows.h"

namespace gprof_lite::reporters::json {
namespace {

// In the order of their enumerations. An empty word prints as null.
constexpr std::array kCopyKinds = {"",
                                   "host_to_device",
                                   "device_to_host",
                                   "host_to_array",
                                   "array_to_host",
                                   "array_to_array",
                                   "array_to_device",
                                   "device_to_array",
                                   "device_to_device",
                                   "host_to_host",
                                   "peer_to_peer"};
constexpr std::array kUnifiedMemoryKinds = {
    "",       "host_to_device", "device_to_host", "cpu_page_fault",  "gpu_page_faults",
    "thrash", "throttle",       "remote_map",     "device_to_device"};
constexpr std::array kMarkerKinds = {"mark", "range_start", "range_end"};
constexpr std::array kLayers = {"driver", "runtime"};
constexpr std::array kObjectKinds = {"", "process", "thread", "device", "context", "stream"};

template <class Words, class Enumeration>
std::string_view word(const Words& words, Enumeration value) {
  return words.at(static_cast<std::size_t>(value));
}

class Printer final : public NameTable {
 public:
  Printer(trace::EventSource& events, trace::Nanoseconds origin, const Views& views,
          const Style& style, BufferedOutput& out)
      : origin_(origin),
        views_(views),
        demangle_(style.demangle),
        filter_(events, style),
        out_(out) {}

  [[nodiscard]] bool any() const { return any_; }

  using NameTable::add;

  void add(const trace::Kernel& kernel) override {
    trace::DetailedKernel detailed{};
    static_cast<trace::Kernel&>(detailed) = kernel;
    add(detailed);
  }

  void add(const trace::DetailedKernel& kernel) override {
    if (!views_.gpu_trace || !filter_.keeps_kernel(text(kernel.name))) return;
    open_work("kernel", kernel);
    std::string& names = kernel_names_[kernel.name];
    if (names.empty()) {
      names = fmt::format(R"(, "name": {}, "mangled_name": {})",
                          dump(kernel_name(text(kernel.name), demangle_)),
                          dump(text_or_null(text(kernel.name))));
    }
    line_ += names;
    put_sizes("grid", kernel.grid);
    put_sizes("block", kernel.block);
    put("registers_per_thread", kernel.registers_per_thread);
    put("static_shared_bytes", kernel.static_shared_bytes);
    put("dynamic_shared_bytes", kernel.dynamic_shared_bytes);
    put_time("queued_ns", kernel.queued);
    put_time("submitted_ns", kernel.submitted);
    put_if("graph", kernel.graph != 0, kernel.graph);
    close();
  }

  void add(const trace::Copy& copy) override {
    if (!views_.gpu_trace || !filter_.keeps(copy_name(copy.kind))) return;
    open_copy(copy);
    close();
  }

  void add(const trace::PeerCopy& copy) override {
    if (!views_.gpu_trace || !filter_.keeps(copy_name(copy.kind))) return;
    open_copy(copy);
    put("source_device", copy.source_device);
    put("source_context", copy.source_context);
    put("destination_device", copy.destination_device);
    put("destination_context", copy.destination_context);
    close();
  }

  void add(const trace::Memset& memset) override {
    if (!views_.gpu_trace || !filter_.keeps(kMemsetName)) return;
    open_work("memset", memset);
    put_text("name", kMemsetName);
    put("bytes", memset.bytes);
    put_text("memory", memory_word(memset.memory));
    put("value", memset.value);
    put_if("graph", memset.graph != 0, memset.graph);
    close();
  }

  void add(const trace::Counter& counter) override { counters_[counter.id] = counter; }

  void add(const trace::CounterValue& value) override {
    const auto counter = counters_.find(value.counter);
    if (!views_.gpu_trace || counter == counters_.end()) return;
    const trace::CounterKind kind = counter->second.kind;
    if (kind == trace::CounterKind::roofline || !filter_.keeps_kernel(text(value.kernel))) return;
    open(kind == trace::CounterKind::metric ? "metric" : "event_count");
    put("correlation", value.correlation);
    put_text("name", text(counter->second.name));
    key("value") += value.reason == trace::kNoName ? fmt::format("{}", value.value) : "null";
    put_text("reason", text(value.reason));
    close();
  }

  void add(const trace::Allocation& allocation) override {
    const std::string_view kind = allocation.freed != 0 ? "free" : "allocation";
    if (!views_.gpu_trace || !filter_.keeps(kind)) return;
    open(kind);
    put_time("start_ns", allocation.time);
    put("device", allocation.queue.device);
    put("context", allocation.queue.context);
    put("correlation", allocation.correlation);
    put_address(allocation.address);
    put("bytes", allocation.bytes);
    put_text("memory", memory_word(allocation.memory));
    close();
  }

  void add(const trace::UnifiedMemory& event) override {
    using Kind = trace::UnifiedMemoryKind;
    if (!views_.gpu_trace || event.kind == Kind::unknown || !filter_.keeps("unified_memory"))
      return;
    open("unified_memory");
    put_span(event.time, !is_instant(event.kind) && event.time.timed());
    put_text("type", word(kUnifiedMemoryKinds, event.kind));
    put_address(event.address);
    put_if("bytes",
           event.kind != Kind::cpu_fault && event.kind != Kind::gpu_fault &&
               event.kind != Kind::throttle,
           event.value);
    put_if("fault_groups", event.kind == Kind::gpu_fault, event.value);
    key("devices") += dump(devices_of(event));
    close();
  }

  void add(const trace::ApiCall& call) override {
    if (!views_.api_trace || !filter_.keeps_call(function_name(call.function), call.correlation))
      return;
    open("api_call");
    put_span(call.time, is_timed(call));
    put_text("name", function_name(call.function));
    put_text("layer", word(kLayers, call.function.layer));
    put("thread", call.thread);
    put("correlation", call.correlation);
    put("result", call.result);
    close();
  }

  void add(const trace::Marker& marker) override {
    if (!views_.api_trace) return;
    const std::string name = range_names_.name_of(marker).value_or("");
    if (!filter_.keeps(or_unnamed(name))) return;
    open(word(kMarkerKinds, marker.kind));
    put_time("start_ns", marker.time);
    put_text("name", name);
    put_text("domain", text(marker.domain));
    put("thread", marker.thread);
    put("id", marker.id);
    close();
  }

  void add(const trace::ObjectName& name) override {
    using Kind = trace::ObjectKind;
    if (name.kind == Kind::unknown || name.kind == Kind::process) return;
    open("name");
    put_text("object", word(kObjectKinds, name.kind));
    put_text("name", name.text);
    put_if("thread", name.kind == Kind::thread, name.id[1]);
    put_if("device", name.kind >= Kind::device, name.id[0]);
    put_if("context", name.kind >= Kind::context, name.id[1]);
    put_if("stream", name.kind == Kind::stream, name.id[2]);
    close();
  }

 private:
  void open(std::string_view kind) {
    line_ = std::exchange(any_, true) ? ",\n" : "\n";
    line_.append(R"(        {"kind": ")").append(kind) += '"';
  }

  void close() { out_ += line_ += '}'; }

  std::string& key(std::string_view name) {
    return line_.append(", \"").append(name).append("\": ");
  }

  template <class Integer>
  void put(std::string_view name, Integer value) {
    const fmt::format_int digits(value);
    key(name).append(digits.data(), digits.size());
  }

  template <class Integer>
  void put_if(std::string_view name, bool known, Integer value) {
    if (known) {
      put(name, value);
    } else {
      key(name) += "null";
    }
  }

  void put_text(std::string_view name, std::string_view text) {
    const auto is_plain = [](char byte) {
      return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
    };
    if (!text.empty() && std::ranges::all_of(text, is_plain)) {
      key(name).append("\"").append(text) += '"';
    } else {
      key(name) += dump(text_or_null(text));
    }
  }

  void put_time(std::string_view name, trace::Nanoseconds time) {
    put_if(name, time != 0, static_cast<std::int64_t>(time - origin_));
  }

  void put_span(trace::Span time, bool timed) {
    put_time("start_ns", time.start);
    put_if("duration_ns", timed, time.duration());
  }

  void put_sizes(std::string_view name, const std::array<std::uint32_t, 3>& sizes) {
    key(name) += fmt::format("[{}, {}, {}]", sizes[0], sizes[1], sizes[2]);
  }

  // A string, as JavaScript and jq would round a large number.
  void put_address(std::uint64_t address) { put_text("address", fmt::format("{:#x}", address)); }

  template <class Work>
  void open_work(std::string_view kind, const Work& work) {
    open(kind);
    put_span(work.time, work.time.timed());
    put("device", work.queue.device);
    put("context", work.queue.context);
    put("stream", work.queue.stream);
    put("correlation", work.correlation);
  }

  void open_copy(const trace::Copy& copy) {
    open_work("copy", copy);
    put_text("name", copy_name(copy.kind));
    put_text("direction", word(kCopyKinds, copy.kind));
    put("bytes", copy.bytes);
    put_text("source_memory", memory_word(copy.source));
    put_text("destination_memory", memory_word(copy.destination));
    put_if("graph", copy.graph != 0, copy.graph);
  }

  // The processors that took part, source first, with null for the CPU.
  static Json devices_of(const trace::UnifiedMemory& event) {
    Json devices = Json::array();
    for (const std::uint32_t id : processors_of(event)) {
      devices.push_back(id == trace::UnifiedMemory::kCpu ? Json() : Json(id));
    }
    return devices;
  }

  trace::Nanoseconds origin_;
  Views views_;
  bool demangle_;
  EventFilter filter_;
  BufferedOutput& out_;
  std::unordered_map<trace::NameId, std::string> kernel_names_;  // both keys, written out
  std::unordered_map<std::uint32_t, trace::Counter> counters_;
  nvtx::OpenNames range_names_;
  std::string line_;
  bool any_ = false;
};

}  // namespace

void print_events(trace::EventSource& events, trace::Nanoseconds origin, const Views& views,
                  const Style& style, BufferedOutput& out) {
  out += "[";
  Printer printer(events, origin, views, style, out);
  events.replay(printer);
  out += printer.any() ? "\n      ]" : "]";
}

}  // namespace gprof_lite::reporters::json
