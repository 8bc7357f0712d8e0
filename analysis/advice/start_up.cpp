#include "analysis/advice/start_up.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "analysis/advice/rule.h"
#include "analysis/advice/words.h"
#include "base/text.h"

namespace gprof_lite::analysis::advice {
namespace {

constexpr std::uint32_t kNullStreamFlag = 3;
constexpr std::size_t kMaxContexts = 1 << 16;
// Less than cuInit and a context take together, so cudaProfilerStart cannot come this soon.
constexpr Nanoseconds kStillStarting = 50'000'000;
constexpr Nanoseconds kQuickestContext = 20'000'000;

}  // namespace

// A context is made with its null stream, whose record bears the id of the call.
void StartUp::add(const trace::Stream& stream) {
  if (stream.flag == kNullStreamFlag && stream.correlation != 0 && makers_.size() < kMaxContexts) {
    makers_.insert(stream.correlation);
  }
}

bool StartUp::began_with_driver(Nanoseconds opened, Nanoseconds time, std::string_view call) {
  // The runtime's first act is to ask the driver about its devices. nvprof's profiles, which have
  // no run, begin with their first event.
  const bool asks_for_devices = call.starts_with("cuDevice");
  const bool opened_at_once =
      process_.run && opened >= process_.start && opened - process_.start <= kStillStarting;
  if (!asks_for_devices && !opened_at_once) return false;
  guesses_ = makers_.empty();
  driver_ = less(time, process_.start);
  return true;
}

Nanoseconds StartUp::hidden_in(const trace::ApiCall& call, std::string_view name) {
  const bool guessed = guesses_ && call.time.duration() >= kQuickestContext &&
                       activity_of(name) != Activity::waiting;
  if (!guessed && makers_.erase(call.correlation) == 0) return 0;
  guesses_ = false;
  // The call's own work is taken to be that of the quickest of its kind.
  const auto row = std::ranges::find(process_.api_calls, name, &Row::name);
  const bool has_others = row != process_.api_calls.end() && row->durations.count() > 1 &&
                          row->durations.min() < kQuickestContext;
  const Nanoseconds hidden = less(call.time.duration(), has_others ? row->durations.min() : 0);
  contexts_ += hidden;
  ++context_count_;
  hiding_places_.insert(name);
  return hidden;
}

std::string StartUp::detail() const {
  if (context_count_ == 0) return {};
  std::string contexts =
      fmt::format("{} for {} inside {}", time_words(contexts_), counted(context_count_, "context"),
                  fmt::join(hiding_places_, " and "));
  if (driver_ == 0) return contexts;
  return fmt::format("{} for the driver, {}", time_words(driver_), contexts);
}

}  // namespace gprof_lite::analysis::advice
