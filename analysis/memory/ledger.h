#pragma once

#include <unordered_map>

#include "analysis/memory/history.h"
#include "analysis/memory/trend.h"

namespace gprof_lite::analysis::memory {

// The running totals of one Area, in time order. It knows nothing of addresses.
class Ledger {
 public:
  enum class Use : std::uint8_t { tensor, direct, library, segment };  // a pool takes segments
  struct Entry {
    std::uint64_t bytes;
    std::uint32_t holder;
    Use use;
    trace::Allocator allocator;
  };

  Ledger() = default;
  Ledger(const Ledger&) = delete;
  Ledger& operator=(const Ledger&) = delete;

  // For an Entry. `place` is the stack's site.
  std::uint32_t holder_of(trace::StackId stack, const Place* place);

  void allocate(Nanoseconds time, const Entry& entry);
  void free(Nanoseconds time, const Entry& entry);
  // The program did not free it, but its context is gone.
  void abandon(Nanoseconds time, const Entry& entry);
  // It proves to be a pool's. If it has only just been allocated, it is in no peak.
  void make_segment(Entry& entry);
  // Records the state as it is, before a change that only make_segment() would make.
  void settle(Nanoseconds time);

  // With the state as it is. It counts only once it is added.
  [[nodiscard]] Refusal refusal_of(const trace::MemoryBlock& request, const Place* place) const;
  void add(Refusal refusal);
  void add(const trace::MemoryUsage& usage);
  void end_step(bool follows_step);

  Area finish();

 private:
  struct SiteCounts {
    Amount freed;
    std::uint64_t replaced = 0;  // of those blocks, by later ones
    Amount abandoned;
    std::uint64_t freed_to_driver = 0;  // blocks
    Amount for_graphs;                  // of what is live
    Trend trend;
  };
  struct Measurement {
    Nanoseconds time;
    Surroundings surroundings;
  };

  void change(const Entry& entry, int sign);
  [[nodiscard]] Account account() const;
  [[nodiscard]] std::vector<Growth> growing() const;
  [[nodiscard]] std::vector<Holder> holders(const std::vector<Amount>& by_site,
                                            std::size_t count = SIZE_MAX) const;
  [[nodiscard]] std::optional<Surroundings> surroundings_near(Nanoseconds time) const;

  std::unordered_map<trace::StackId, std::uint32_t> holder_ids_;
  std::vector<std::pair<trace::StackId, std::uint32_t>> stacks_;  // of the holders, with the site
  std::vector<Amount> by_holder_;
  std::unordered_map<const Place*, std::uint32_t> site_ids_;
  std::vector<const Place*> places_;
  std::vector<Amount> by_site_;
  std::vector<SiteCounts> counts_;

  std::array<std::uint64_t, 4> by_use_{};
  std::uint64_t stream_ordered_ = 0;
  std::uint64_t in_pools_ = 0;  // that the driver has reserved for those, as last measured
  Nanoseconds changed_ = 0;

  Area area_;
  Snapshot at_peak_;         // by holder
  Snapshot at_step_end_;     // by site
  std::uint64_t steps_ = 0;  // whose changes were seen
  std::uint64_t peak_in_steps_ = 0;
  HistoryBuilder history_{by_site_};
  std::map<const Place*, Refusal> refusals_;
  std::vector<Measurement> measurements_;
};

}  // namespace gprof_lite::analysis::memory
