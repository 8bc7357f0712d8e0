// The sections of metrics and of events: a row for each device, kernel and counter.
#pragma once

#include "analysis/counters/values.h"
#include "analysis/sections/section_of.h"

namespace gprof_lite::analysis::counters {

inline constexpr std::string_view kMetrics = "metrics";
inline constexpr std::string_view kEventCounts = "event_counts";

struct Info {
  std::string name;
  std::string label;
  std::string dimension;
  trace::CounterUnit unit;
  bool from_nvprof = false;
};

struct CounterRow {
  std::shared_ptr<const Info> info;
  Values values;
  Reason reason;  // of the last launch that had no value

  void merge(const CounterRow& other) {
    values.merge(other.values);
    if (other.reason) reason = other.reason;
  }
};

// JSON lists every counter for every kernel, with a reason where it has no value. Those rows are
// made one kernel at a time, since all together could take far more memory than the values.
class CounterSection final : public SectionOf<CounterRow> {
 public:
  explicit CounterSection(trace::CounterKind kind);

  void add_counter(const std::shared_ptr<const Info>& info);
  void explain_uncounted(const std::string& symbol, const Reason& reason) {
    why_uncounted_[symbol] = reason;
  }

  std::unique_ptr<Section> of_kernel(std::string_view symbol) const override;
  std::unique_ptr<Section> empty_copy() const override {
    return std::make_unique<CounterSection>(kind_);
  }
  void merge(const Section& other) override;

 private:
  trace::CounterKind kind_;
  std::vector<std::shared_ptr<const Info>> counters_;  // in the order in which they were named
  std::set<std::string_view> names_;
  std::map<std::string, Reason, std::less<>> why_uncounted_;  // by symbol
};

inline constexpr std::string_view kNotChosen = "no launch of it was chosen for it";

}  // namespace gprof_lite::analysis::counters
