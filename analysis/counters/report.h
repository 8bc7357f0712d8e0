// What a process's hardware counters come to.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "trace/events.h"

namespace gprof_lite::analysis::counters {

struct Info {
  std::string name;
  std::string label;
  std::string dimension;
  trace::CounterKind kind;
  trace::CounterUnit unit;
};

// One counter over several launches.
struct Values {
  std::uint64_t launches = 0;  // that have a value
  double min = 0;
  double max = 0;
  double sum = 0;
  double time = 0;      // of those launches, in nanoseconds
  double integral = 0;  // of the value over that time
  std::string reason;   // why the last launch without a value had none

  void add(double value, trace::Nanoseconds duration);
  void merge(const Values& other);
  // As in nvprof, that of a throughput is all the bytes over all the time.
  [[nodiscard]] double average(trace::CounterUnit unit) const;
};

using Infos = std::map<std::uint32_t, Info>;  // by id, which is the order in which they were named

struct KernelCounters {
  std::shared_ptr<const Infos> infos;
  std::string name;
  std::string mangled_name;
  std::map<std::uint32_t, Values> values;  // by id
  std::string why_uncounted;               // for the counters that have no entry

  [[nodiscard]] const std::string& shown_name(bool demangled) const {
    return demangled ? name : mangled_name;
  }
};

struct Report {
  std::shared_ptr<const Infos> infos;
  // Those that were counted, by device, and then as they first ran.
  std::map<std::uint32_t, std::vector<KernelCounters>> devices;
};

bool has_kind(const Infos& infos, trace::CounterKind kind);

// Whether each of its values is a whole number.
inline bool is_whole(trace::CounterUnit unit) {
  return unit != trace::CounterUnit::ratio && unit != trace::CounterUnit::percent;
}

}  // namespace gprof_lite::analysis::counters
