#include "injector/collectors/nvtx/nvtx_collector.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "base/clock.h"
#include "trace/settings.h"

namespace gprof_lite::injector {
namespace {

using Kind = ThreadLog::Kind;

// In a range's handle, above its id. Every handle is non-zero, as programs expect.
constexpr std::uint64_t kRecorded = std::uint64_t{1} << 32;
constexpr std::uint64_t kNotRecorded = std::uint64_t{1} << 33;

// A bound for a program that pushes and never pops.
constexpr std::size_t kMaxStack = std::size_t{1} << 16;

struct MarkerFields {
  trace::Nanoseconds time;
  const NvtxCollector::Domain* domain;
  std::uint32_t id;
  trace::MarkerKind kind;
  bool by_wall_clock;
};

struct NameFields {
  std::uint32_t id;
  trace::ObjectKind kind;
};

// In place of a Linux thread id, which a fork changes.
constexpr std::uint32_t kOwnThread = 0;

}  // namespace

NvtxCollector& NvtxCollector::instance() {
  static auto* const collector = new NvtxCollector;
  return *collector;
}

NvtxCollector::NvtxCollector()
    : enabled_(std::getenv(trace::kSocketVariable) != nullptr &&
               trace::inherited_settings().from_start) {}

Collector* NvtxCollector::attach(CollectorContext& context) {
  // The two clocks are the same, unless another client has given CUPTI one of its own.
  constexpr trace::Nanoseconds kSameClock = 1'000'000'000;
  const trace::Nanoseconds wall = wall_clock();
  const trace::Nanoseconds offset = context.cupti.now() - wall;
  clock_offset_ = offset < kSameClock ? 0 : offset;
  cupti_ = &context.cupti;
  context_ = &context;
  for (const Kind kind : {Kind::marker, Kind::object_name}) {
    context.decoder_for(kind) = std::bind_front(&NvtxCollector::decode, this);
  }
  return this;
}

const NvtxCollector::Domain* NvtxCollector::domain(std::string_view name) {
  for (const Domain* known = domains_; known != nullptr; known = known->next) {
    if (known->name == name) return known;
  }
  auto* added = new Domain{std::string(name), domains_};
  while (!domains_.compare_exchange_weak(added->next, added)) {
  }
  return added;
}

void NvtxCollector::mark(const Domain* domain, std::string_view text) {
  if (is_recording()) log_marker(trace::MarkerKind::mark, domain, ++ids_, text);
}

std::uint64_t NvtxCollector::start_range(const Domain* domain, std::string_view text) {
  if (!is_recording()) return kNotRecorded;
  const std::uint32_t id = ++ids_;
  return log_marker(trace::MarkerKind::range_start, domain, id, text) ? kRecorded | id
                                                                      : kNotRecorded;
}

void NvtxCollector::end_range(const Domain* domain, std::uint64_t range) {
  if (range >> 32 != kRecorded >> 32) return;
  log_marker(trace::MarkerKind::range_end, domain, static_cast<std::uint32_t>(range), {});
}

int NvtxCollector::push(const Domain* domain, std::string_view text) {
  Stack& stack = own_stack();
  if (stack.size() == kMaxStack) stack.erase(stack.begin(), stack.begin() + (kMaxStack / 2));
  const auto outer = std::ranges::find(stack.rbegin(), stack.rend(), domain, &Pushed::domain);
  const int depth = outer != stack.rend() ? std::min(outer->depth, INT32_MAX - 1) + 1 : 0;
  stack.push_back({domain, start_range(domain, text), depth});
  return depth;
}

int NvtxCollector::pop(const Domain* domain) {
  Stack& stack = own_stack();
  const auto top = std::ranges::find(stack.rbegin(), stack.rend(), domain, &Pushed::domain);
  if (top == stack.rend()) return -1;
  const Pushed popped = *top;
  stack.erase(std::next(top).base());
  end_range(domain, popped.range);
  return popped.depth;
}

NvtxCollector::Stack& NvtxCollector::own_stack() {
  auto* stack = static_cast<Stack*>(pthread_getspecific(stacks_));
  if (stack == nullptr) {
    stack = new Stack;
    pthread_setspecific(stacks_, stack);
  }
  return *stack;
}

bool NvtxCollector::log_marker(trace::MarkerKind kind, const Domain* domain, std::uint32_t id,
                               std::string_view text) {
  const Cupti* cupti = cupti_;
  const trace::Nanoseconds time = cupti != nullptr ? cupti->now() : wall_clock();
  return log_.append(Kind::marker, MarkerFields{time, domain, id, kind, cupti == nullptr}, text);
}

void NvtxCollector::name_thread(std::uint32_t id, std::string_view name) {
  // Programs pass pthread_self() too, though NVTX asks for the Linux thread id.
  const bool is_own =
      id == static_cast<std::uint32_t>(pthread_self()) || std::cmp_equal(id, syscall(SYS_gettid));
  log_name(trace::ObjectKind::thread, is_own ? kOwnThread : id, name);
}

void NvtxCollector::name_device(std::uint32_t device, std::string_view name) {
  log_name(trace::ObjectKind::device, device, name);
}

void NvtxCollector::name_context(CUcontext context, std::string_view name) {
  const Cupti* cupti = cupti_;
  if (std::uint32_t id = 0;
      cupti != nullptr && cupti->get_context_id(context, &id) == CUPTI_SUCCESS) {
    log_name(trace::ObjectKind::context, id, name);
  }
}

void NvtxCollector::name_stream(CUstream stream, std::string_view name) {
  const Cupti* cupti = cupti_;
  if (cupti == nullptr) return;
  // The default streams have the same handles in every context.
  const bool is_default =
      stream == nullptr || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
  CUcontext context = is_default ? current_context() : nullptr;
  if (is_default && context == nullptr) return;
  if (std::uint32_t id = 0; cupti->get_stream_id(context, stream, 0, &id) == CUPTI_SUCCESS) {
    log_name(trace::ObjectKind::stream, id, name);
  }
}

CUcontext NvtxCollector::current_context() {
  const decltype(&cuCtxGetCurrent) get_current = driver_function("cuCtxGetCurrent");
  ThreadLog::OpenCall* open = log_.open_call();
  CUcontext context = nullptr;
  if (get_current == nullptr || open == nullptr) return context;
  // As if inside another call, so that ours is not reported as the program's.
  const ThreadLog::OpenCall before = std::exchange(*open, {.entered = true});
  get_current(&context);
  *open = before;
  return context;
}

void NvtxCollector::log_name(trace::ObjectKind kind, std::uint32_t id, std::string_view name) {
  log_.append(Kind::object_name, NameFields{id, kind}, name);
  if (kind >= trace::ObjectKind::context && listener_) listener_(kind, id, name);
}

void NvtxCollector::decode(const ThreadLog::Record& record, EventQueue& events) {
  const std::uint32_t thread = context_->threads.id_of(*record.thread, events);
  if (record.kind == Kind::marker) {
    const auto marker = record.as<MarkerFields>();
    const trace::NameId domain = marker.domain != nullptr
                                     ? events.intern_pointer(marker.domain->name.c_str())
                                     : trace::kNoName;
    return events.add(trace::Marker{marker.time + (marker.by_wall_clock ? clock_offset_ : 0),
                                    record.text, marker.id, thread, domain, marker.kind});
  }
  const auto [id, kind] = record.as<NameFields>();
  if (kind == trace::ObjectKind::thread) {
    return context_->threads.rename(id == kOwnThread ? record.thread->linux_id : id, record.text,
                                    events);
  }
  // The launcher works out the device of a context, and the context of a stream.
  trace::ObjectName event{.text = record.text, .kind = kind};
  event.id[static_cast<std::size_t>(kind) - static_cast<std::size_t>(trace::ObjectKind::device)] =
      id;
  events.add(event);
}

}  // namespace gprof_lite::injector
