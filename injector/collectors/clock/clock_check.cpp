#include "injector/collectors/clock/clock_check.h"

#include <ctime>
#include <utility>

namespace gprof_lite::injector {
namespace {

constexpr std::chrono::milliseconds kMinClockStep{1};

std::chrono::nanoseconds read_clock(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
}

}  // namespace

// NTP's gradual corrections, and a suspend, move both clocks alike.
std::optional<std::chrono::nanoseconds> ClockCheck::measure() {
  const auto before = read_clock(CLOCK_BOOTTIME);
  const auto wall = read_clock(CLOCK_REALTIME);
  if (2 * (read_clock(CLOCK_BOOTTIME) - before) > kMinClockStep) return std::nullopt;
  return wall - before;
}

void ClockCheck::poll(EventQueue& events) {
  const auto now = measure();
  if (!now) return;
  const auto step = std::chrono::abs(*now - std::exchange(offset_, now).value_or(*now));
  if (step < kMinClockStep) return;
  events.add_essential(trace::Problem{static_cast<trace::Nanoseconds>(step.count()), "",
                                      trace::ProblemKind::clock_stepped});
}

}  // namespace gprof_lite::injector
