#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "injector/collectors/counters/profiler.h"
#include "trace/counters/request.h"

namespace gprof_lite::injector::counters {

// A trace::Counter, with its texts.
struct Description {
  std::uint32_t id;
  trace::counters::Wanted wanted;
  trace::CounterUnit unit = trace::CounterUnit::ratio;
  std::string label;
  std::string dimension;
};

// As far as it is known without a GPU.
Description describe(std::uint32_t id, const trace::counters::Wanted& wanted);

struct Reading {
  std::uint32_t counter;
  double value;
  std::string reason;  // why there is no value, or empty
};

// Maps the requested metrics and events to a chip's counters, and computes them from their values.
class Plan {
 public:
  // Throws CounterError, also if the chip can count none of them.
  Plan(const Chip& chip, const std::vector<Description>& counters);

  [[nodiscard]] const Schedule& schedule() const { return schedule_; }
  // Those requested by CUPTI's own name, with the unit and label that the chip gives.
  [[nodiscard]] const std::vector<Description>& native_counters() const { return native_counters_; }

  // Both take the values of the schedule's names. A duration of 0 was not measured.
  [[nodiscard]] static trace::Nanoseconds duration(std::span<const double> values);
  [[nodiscard]] std::vector<Reading> readings(std::span<const double> values) const;

 private:
  struct Entry {
    std::uint32_t counter;
    trace::CounterUnit unit;
    std::string formula;
    std::vector<std::string> inputs;
    std::string reason;  // why it cannot be counted, or empty
  };

  Entry entry_for(const Chip& chip, Description counter);
  void make_schedule(const Chip& chip);

  std::vector<Entry> entries_;
  std::vector<Description> native_counters_;
  Schedule schedule_;
  std::map<std::string, std::size_t, std::less<>> indices_;  // into the schedule's names
};

}  // namespace gprof_lite::injector::counters
