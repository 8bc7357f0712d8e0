// The profiling interface of OpenACC 2.6 and later. Few compilers have acc_prof.h, so the part of
// it that we use is declared here.

#include <algorithm>
#include <cstring>
#include <map>
#include <utility>

#include "injector/collectors/directives/runtime_collector.h"

namespace gprof_lite::injector::openacc {
namespace {

struct ProfInfo {
  int event_type;
  int valid_bytes;
  int version;
  int device_type;
  int device_number;
  int thread_id;
  ssize_t async;
  ssize_t async_queue;
  const char* src_file;
  const char* func_name;
  int line_no;
  int end_line_no;
  int func_line_no;
  int func_end_line_no;
};

// Only the events of data and of launches have the last two.
struct EventInfo {
  int event_type;
  int valid_bytes;
  int parent_construct;
  int implicit;
  void* tool_info;
  const char* name;   // of the variable or the kernel
  std::size_t bytes;  // of a launch, its gangs
};

using Callback = void (*)(const ProfInfo*, const EventInfo*, const void* api_info);
using Register = void (*)(int event_type, Callback, int mode);

constexpr int kDeviceHost = 2;  // the accelerators have higher numbers

enum class Edge : std::uint8_t { start, end, instant };
struct EventType {
  trace::OpenAccKind kind;
  Edge edge;
};

using Kind = trace::OpenAccKind;
// In the order of acc_event_t.
// clang-format off
constexpr EventType kEventTypes[] = {
    {Kind::unknown, Edge::instant},
    {Kind::device_init, Edge::start}, {Kind::device_init, Edge::end},
    {Kind::device_shutdown, Edge::start}, {Kind::device_shutdown, Edge::end},
    {Kind::runtime_shutdown, Edge::instant},
    {Kind::create, Edge::instant}, {Kind::remove, Edge::instant},
    {Kind::alloc, Edge::instant}, {Kind::free, Edge::instant},
    {Kind::enter_data, Edge::start}, {Kind::enter_data, Edge::end},
    {Kind::exit_data, Edge::start}, {Kind::exit_data, Edge::end},
    {Kind::update, Edge::start}, {Kind::update, Edge::end},
    {Kind::compute_construct, Edge::start}, {Kind::compute_construct, Edge::end},
    {Kind::enqueue_launch, Edge::start}, {Kind::enqueue_launch, Edge::end},
    {Kind::enqueue_upload, Edge::start}, {Kind::enqueue_upload, Edge::end},
    {Kind::enqueue_download, Edge::start}, {Kind::enqueue_download, Edge::end},
    {Kind::wait, Edge::start}, {Kind::wait, Edge::end}};
// clang-format on

// Its text is the file, the function, and the variable or kernel. The runtime may reuse its own.
struct Fields {
  trace::Nanoseconds time;
  trace::Nanoseconds opened_at;
  std::uint64_t bytes;
  std::uint32_t device;
  std::uint32_t line;
  std::uint32_t construct;
  std::uint16_t file_bytes;
  std::uint16_t function_bytes;
  EventType type;
};

void on_event(const ProfInfo* info, const EventInfo* event, const void* /*api_info*/) noexcept {
  const auto index = static_cast<std::size_t>(info->event_type);
  if (index >= std::size(kEventTypes)) return;
  Fields fields{.device = trace::OpenAcc::kUnknown, .type = kEventTypes[index]};
  if (fields.type.edge == Edge::end) return collector().log(fields);

  constexpr std::size_t kMaxNameBytes = 1024;
  std::array<char, 3 * kMaxNameBytes> text;
  std::size_t used = 0;
  const auto append = [&](const char* name) {
    const std::size_t size = name != nullptr ? strnlen(name, kMaxNameBytes) : 0;
    std::copy_n(name, size, text.data() + used);
    used += size;
    return static_cast<std::uint16_t>(size);
  };
  // A runtime whose acc_device_t is wider, as Cray's is, has these fields elsewhere.
  if (info->valid_bytes == sizeof(ProfInfo)) {
    if (info->device_type > kDeviceHost && info->device_number >= 0)
      fields.device = static_cast<std::uint32_t>(info->device_number);
    fields.line = static_cast<std::uint32_t>(std::max(info->line_no, 0));
    fields.file_bytes = append(info->src_file);
    fields.function_bytes = append(info->func_name);
  }
  fields.construct = static_cast<std::uint32_t>(event->parent_construct) + 1;
  const trace::OpenAccTable table = table_for(fields.type.kind);
  if (table != trace::OpenAccTable::other &&
      std::cmp_greater_equal(event->valid_bytes, sizeof(EventInfo))) {
    append(event->name);
    if (table == trace::OpenAccTable::data) fields.bytes = event->bytes;
  }
  collector().log(fields, {text.data(), used});
}

// Pairs starts with ends. A thread's events are held until its outermost one has ended, so that
// they are sent in the order of their starts.
class OpenAccCollector final : public RuntimeCollector {
 public:
  OpenAccCollector() : RuntimeCollector(ThreadLog::Kind::openacc) {}

 private:
  struct Held {
    std::vector<trace::OpenAcc> events;  // with an end of 0 until it has come
    std::vector<std::size_t> open;       // their indexes
  };
  static constexpr std::size_t kMaxHeld = std::size_t{1} << 16;

  void decode(const ThreadLog::Record& record, std::uint32_t thread, EventQueue& events) override {
    const auto fields = record.as<Fields>();
    Held& held = threads_[thread];
    if (!held.events.empty() && held.events.front().time.start < fields.opened_at)
      send_ended(held, events);
    if (fields.type.edge == Edge::end) {
      const auto start = std::ranges::find_if(
          held.open.rbegin(), held.open.rend(),
          [&](std::size_t index) { return held.events[index].kind == fields.type.kind; });
      if (start == held.open.rend()) return;
      held.events[*start].time.end = fields.time;
      held.open.erase(std::next(start).base(), held.open.end());
    } else {
      if (fields.type.edge == Edge::start) held.open.push_back(held.events.size());
      held.events.push_back(event_of(fields, record.text, thread, events));
    }
    if (held.events.size() == kMaxHeld)
      add_dropped(events, held.open.size(), "an OpenACC construct had too many events inside it");
    if (held.open.empty() || held.events.size() == kMaxHeld) send_ended(held, events);
  }

  static trace::OpenAcc event_of(const Fields& fields, std::string_view text, std::uint32_t thread,
                                 EventQueue& events) {
    constexpr std::uint32_t kUnknown = trace::OpenAcc::kUnknown;
    trace::OpenAcc event{.time = {fields.time, fields.type.edge == Edge::instant ? fields.time : 0},
                         .bytes = std::min<std::uint64_t>(fields.bytes, INT64_MAX),
                         .target = {fields.device, kUnknown, kUnknown},
                         .thread = thread,
                         .file = events.intern_unless_empty(text.substr(0, fields.file_bytes)),
                         .line = fields.line,
                         .function = events.intern_unless_empty(
                             text.substr(fields.file_bytes, fields.function_bytes)),
                         .construct = fields.construct,
                         .kind = fields.type.kind};
    (event.kind == Kind::enqueue_launch ? event.kernel : event.variable) =
        events.intern_unless_empty(
            text.substr(std::size_t{fields.file_bytes} + fields.function_bytes));
    return event;
  }

  void send_ended(Held& held, EventQueue& events) const {
    for (const trace::OpenAcc& event : held.events) {
      if (event.time.end != 0) send(event, events);
    }
    held.events.clear();
    held.open.clear();
  }

  void send_held(bool last, EventQueue& events) override {
    if (!last) return;
    for (auto& [thread, held] : threads_) send_ended(held, events);
  }

  std::map<std::uint32_t, Held> threads_;
};

}  // namespace

RuntimeCollector& collector() {
  static auto* const instance = new OpenAccCollector;
  return *instance;
}

void register_callbacks(void* acc_prof_register) noexcept {
  try {
    if (!trace::inherited_settings().openacc) return;
    collector();
  } catch (const std::exception&) {
    return;  // the report warns that there are no events
  }
  for (int type = 1; std::cmp_less(type, std::size(kEventTypes)); ++type)
    reinterpret_cast<Register>(acc_prof_register)(type, on_event, 0);
}

}  // namespace gprof_lite::injector::openacc
