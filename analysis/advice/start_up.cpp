#include "analysis/advice/start_up.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "analysis/advice/format.h"
#include "analysis/advice/rule.h"
#include "base/text.h"

namespace gprof_lite::analysis::advice {
namespace {

constexpr std::uint32_t kNullStreamFlag = 3;
constexpr std::size_t kMaxContexts = 1 << 16;
// Less than cuInit and a context take together, so cudaProfilerStart cannot come this soon.
constexpr Nanoseconds kMinStartUpTime = 50'000'000;
constexpr Nanoseconds kMinContextTime = 20'000'000;

}  // namespace

// A context is created with its null stream, whose record has the creating call's correlation id.
void StartUp::add(const trace::Stream& stream) {
  if (stream.flag == kNullStreamFlag && stream.correlation != 0 &&
      context_calls_.size() < kMaxContexts) {
    context_calls_.insert(stream.correlation);
  }
}

bool StartUp::began_with_driver(Nanoseconds opened, Nanoseconds time, std::string_view call) {
  // Older profiles do not say. The runtime's first act is to ask the driver about its devices.
  // nvprof's profiles, which have no run, begin with their first event.
  const bool asks_for_devices = call.starts_with("cuDevice");
  const bool opened_at_once =
      process_.run && opened >= process_.start && opened - process_.start <= kMinStartUpTime;
  if (!from_start_ && !asks_for_devices && !opened_at_once) return false;
  must_guess_ = context_calls_.empty();
  driver_ = saturating_sub(time, process_.start);
  return true;
}

Nanoseconds StartUp::context_creation_time(const trace::ApiCall& call, std::string_view name) {
  const bool guessed = must_guess_ && call.time.duration() >= kMinContextTime &&
                       activity_of(name) != Activity::waiting;
  if (!guessed && context_calls_.erase(call.correlation) == 0) return 0;
  must_guess_ = false;
  // The call's own work is assumed to take as long as the fastest call of that function.
  const auto row = std::ranges::find(process_.api_calls, name, &Row::name);
  const bool has_others = row != process_.api_calls.end() && row->durations.count() > 1 &&
                          row->durations.min() < kMinContextTime;
  const Nanoseconds hidden =
      saturating_sub(call.time.duration(), has_others ? row->durations.min() : 0);
  contexts_ += hidden;
  ++context_count_;
  call_names_.insert(name);
  return hidden;
}

std::string StartUp::detail() const {
  if (context_count_ == 0) return {};
  std::string contexts =
      fmt::format("{} for {} inside {}", format_time(contexts_), counted(context_count_, "context"),
                  fmt::join(call_names_, " and "));
  if (driver_ == 0) return contexts;
  return fmt::format("{} for the driver, {}", format_time(driver_), contexts);
}

}  // namespace gprof_lite::analysis::advice
