#pragma once

#include "analysis/memory/snapshot.h"

namespace gprof_lite::analysis::memory {

// Keeps two moments of each interval of time: its fullest and its last. The intervals double in
// length as the run goes on, so their number is bounded.
class HistoryBuilder {
 public:
  // The amounts, by site, must outlive this.
  explicit HistoryBuilder(const std::vector<Amount>& sites) : sites_(sites) {}

  void note_change(std::uint32_t site) { fullest_sites_.note_change(site); }
  // The state that has held since `since` is about to change, at `time`.
  void before_change(Nanoseconds since, Nanoseconds time, const Account& account);
  [[nodiscard]] History finish(const std::vector<const Place*>& places) const;

 private:
  struct Moment {
    Nanoseconds time;
    Account account;
    std::vector<std::pair<std::uint32_t, std::uint64_t>> sites;  // the largest, with their bytes
  };

  void keep(Moment moment, const std::vector<Amount>& sites);
  void thin_out();

  const std::vector<Amount>& sites_;
  Nanoseconds interval_ = 1 << 10;
  Moment fullest_{};  // of the current interval; its time is 0 until there is one
  Snapshot fullest_sites_;
  std::vector<Moment> moments_;
};

}  // namespace gprof_lite::analysis::memory
