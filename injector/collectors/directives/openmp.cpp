// OMPT, the tool interface of OpenMP 5.0 and later. GCC has no omp-tools.h, so the part of it that
// we use is declared here.

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "injector/collectors/directives/runtime_collector.h"

namespace gprof_lite::injector::openmp {
namespace {

// An ompt_data_t. That of a parallel region or a running task holds its start time.
using Data = std::uint64_t;
constexpr Data kNotStarted = 1;

using AnyFunction = void (*)();
using Lookup = AnyFunction (*)(const char* name);
using SetCallback = int (*)(int event, AnyFunction callback);

struct Tool {
  int (*initialize)(Lookup, int initial_device, Data* tool);
  void (*finalize)(Data* tool);
  Data data;
};

// From ompt_callbacks_t, ompt_task_flag_t, ompt_task_status_t, ompt_sync_region_t and
// ompt_scope_endpoint_t.
constexpr int kParallelBegin = 3;
constexpr int kParallelEnd = 4;
constexpr int kTaskCreate = 5;
constexpr int kTaskSchedule = 6;
constexpr int kSyncRegionWait = 16;
constexpr int kTaskExplicit = 4;
constexpr int kTaskComplete = 1;
constexpr int kTaskCancel = 3;
constexpr int kTaskDetach = 4;
constexpr int kSyncTaskwait = 5;
constexpr int kSyncTaskgroup = 6;
constexpr int kScopeBegin = 1;
constexpr int kScopeEnd = 2;

using Kind = trace::OpenMpKind;

struct Fields {
  trace::Nanoseconds time;
  trace::Nanoseconds opened_at;
  Data data;  // of the region or task; for a wait, of the region that it is in
  Kind kind;
  bool begins;  // only a wait has a record for that
};

void on_parallel_begin(Data* /*task*/, const void* /*frame*/, Data* region, unsigned /*threads*/,
                       int /*flags*/, const void* /*code*/) noexcept {
  // No two regions get the same time, so it also identifies them.
  static std::atomic<Data> latest;
  const Data now = wall_clock();
  Data before = latest;
  do {
    constexpr Data kClockStep = 1'000'000;  // more than this backwards is no race between threads
    *region = now <= before && before - now < kClockStep ? before + 1 : now;
  } while (!latest.compare_exchange_weak(before, *region));
}

void on_parallel_end(const Data* region, Data* /*task*/, int /*flags*/,
                     const void* /*code*/) noexcept {
  collector().log(Fields{.data = *region, .kind = Kind::parallel});
}

void on_task_create(Data* /*parent*/, const void* /*frame*/, Data* task, int flags,
                    int /*has_dependences*/, const void* /*code*/) noexcept {
  if ((flags & kTaskExplicit) != 0) *task = kNotStarted;
}

void on_task_schedule(Data* prior, int status, Data* next) noexcept {
  const bool has_ended = status == kTaskComplete || status == kTaskCancel || status == kTaskDetach;
  if (has_ended && prior != nullptr && *prior > kNotStarted)
    collector().log(Fields{.data = std::exchange(*prior, 0), .kind = Kind::task});
  if (next != nullptr && *next == kNotStarted) *next = wall_clock();
}

void on_wait(int kind, int endpoint, const Data* region, Data* /*task*/,
             const void* /*code*/) noexcept {
  if (endpoint != kScopeBegin && endpoint != kScopeEnd) return;
  const bool is_for_tasks = kind == kSyncTaskwait || kind == kSyncTaskgroup;
  const bool begins = endpoint == kScopeBegin;
  collector().log(Fields{.data = begins && region != nullptr ? *region : 0,
                         .kind = is_for_tasks ? Kind::wait_taskwait : Kind::wait_barrier,
                         .begins = begins});
}

int initialize(Lookup lookup, int /*initial_device*/, Data* /*tool*/) noexcept {
  const auto set_callback = reinterpret_cast<SetCallback>(lookup("ompt_set_callback"));
  if (set_callback == nullptr) return 0;
  set_callback(kParallelBegin, reinterpret_cast<AnyFunction>(on_parallel_begin));
  set_callback(kParallelEnd, reinterpret_cast<AnyFunction>(on_parallel_end));
  set_callback(kTaskCreate, reinterpret_cast<AnyFunction>(on_task_create));
  set_callback(kTaskSchedule, reinterpret_cast<AnyFunction>(on_task_schedule));
  set_callback(kSyncRegionWait, reinterpret_cast<AnyFunction>(on_wait));
  return 1;
}

// LLVM's runtime ends a worker's wait at a region's last barrier only when the next region starts,
// which would count all the serial code between them as waiting. So the end of a region ends the
// waits in it, and for that the records of all threads are put in the order of their times.
class OpenMpCollector final : public RuntimeCollector {
 public:
  OpenMpCollector() : RuntimeCollector(ThreadLog::Kind::openmp) {}

  // This follows a drain of the log, which has every record from before the previous poll.
  void poll(EventQueue& events) override {
    take_until(std::exchange(last_poll_, wall_clock()), events);
  }

 private:
  struct Entry : Fields {
    std::uint32_t thread;
    std::uint64_t arrival;
  };

  void decode(const ThreadLog::Record& record, std::uint32_t thread,
              EventQueue& /*events*/) override {
    held_.push_back({record.as<Fields>(), thread, arrivals_++});
  }

  void send_held(bool /*last*/, EventQueue& events) override { take_until(UINT64_MAX, events); }

  void take_until(trace::Nanoseconds limit, EventQueue& events) {
    std::ranges::sort(held_, {}, [](const Entry& entry) {
      return std::tuple(entry.time, entry.kind == Kind::parallel, entry.arrival);
    });
    auto entry = held_.begin();
    for (; entry != held_.end() && entry->time < limit; ++entry) take(*entry, events);
    held_.erase(held_.begin(), entry);
  }

  void take(const Entry& entry, EventQueue& events) {
    const auto send_since = [&](trace::Nanoseconds start, std::uint32_t thread, Kind kind) {
      if (start >= entry.opened_at) send(trace::OpenMp{{start, entry.time}, thread, kind}, events);
    };
    const auto end_wait = [&](std::vector<Entry>& waits) {
      send_since(waits.back().time, waits.back().thread, waits.back().kind);
      waits.pop_back();
    };
    if (entry.kind == Kind::parallel || entry.kind == Kind::task) {
      send_since(std::min(entry.data, entry.time), entry.thread, entry.kind);
      if (entry.kind == Kind::task) return;
      for (auto& [thread, waits] : waits_) {
        while (!waits.empty() && waits.back().data == entry.data) end_wait(waits);
      }
      std::erase_if(waits_, [](const auto& thread) { return thread.second.empty(); });
      return;
    }
    std::vector<Entry>& waits = waits_[entry.thread];
    if (!waits.empty() && waits.front().time < entry.opened_at) waits.clear();
    if (entry.begins) {
      waits.push_back(entry);
    } else if (!waits.empty() && waits.back().kind == entry.kind) {
      end_wait(waits);
    }
  }

  trace::Nanoseconds last_poll_ = 0;
  std::uint64_t arrivals_ = 0;
  std::vector<Entry> held_;
  std::map<std::uint32_t, std::vector<Entry>> waits_;  // by thread; a task in a wait may wait too
};

}  // namespace

RuntimeCollector& collector() {
  static auto* const instance = new OpenMpCollector;
  return *instance;
}

void* start_tool() noexcept {
  static Tool tool{initialize, [](Data* /*tool*/) {}};
  try {
    if (!trace::inherited_settings().openmp) return nullptr;
    collector();
  } catch (const std::exception&) {
    return nullptr;  // the report warns that there are no events
  }
  return &tool;
}

}  // namespace gprof_lite::injector::openmp
