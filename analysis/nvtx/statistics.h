// Adds up the durations of each NVTX range, and the GPU work of the calls that started within it.
// A range within itself counts an operation once, and one that never ends owns nothing.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <utility>

#include "analysis/attribution/attribution.h"
#include "analysis/attribution/work_batch.h"
#include "analysis/nvtx/ranges.h"

namespace gprof_lite::analysis::nvtx {

class Statistics : public attribution::Listener {
 public:
  std::optional<attribution::RangeId> on_start(const trace::Marker& marker, std::string_view domain,
                                               std::uint64_t sequence) override;
  bool on_end(attribution::RangeId id, const attribution::RangeInstance& instance,
              trace::Nanoseconds end) override;
  void on_drop(attribution::RangeId id, const attribution::RangeInstance& instance) override;
  void on_work(const attribution::Call& call, const Sample& work, bool first) override;
  void on_inferred_work(const attribution::Call& call, const Sample& work, bool first) override;

  // Adds the batched work to its ranges. Call it before the two below.
  void flush();
  [[nodiscard]] std::shared_ptr<const Ranges> ranges() const { return ranges_; }
  // Operations that a range had no room for.
  [[nodiscard]] std::uint64_t lost() const { return lost_; }

 private:
  static constexpr std::size_t kMinBatch = 4096;
  static constexpr std::size_t kMaxBatch = 65'536;

  // A part of the batch, and the tallies that it is added to.
  struct Credit {
    Tallies* to;
    std::size_t begin;
    std::size_t end;
  };
  using Key = std::pair<attribution::RangeId, std::uint64_t>;  // with the instance's sequence
  // The work that is on its way to one of a range's two totals.
  struct Pending {
    Tallies Range::* total;
    attribution::WorkBatch batch;
    std::map<Key, Tallies> open_work;  // of instances that may never end
  };

  std::string take_name(const attribution::RangeInstance& instance);
  void count_event();
  void add_work(Pending& pending, const attribution::Call& call, const Sample& work, bool first);
  void flush(Pending& pending);
  void add_each(const attribution::WorkBatch& batch, const Credit& credit);
  void add_shared(const attribution::WorkBatch& batch, std::span<Credit> credits);

  std::shared_ptr<Ranges> ranges_ = std::make_shared<Ranges>();
  Pending own_{&Range::work};
  Pending inferred_{&Range::inferred};
  std::unordered_map<std::uint64_t, std::string> held_names_;  // by sequence; see Ranges::hold_name
  std::size_t batch_events_ = 0;  // starts count too, as the batch keeps instances alive
  std::size_t flush_steps_ = 0;
  std::uint64_t lost_ = 0;
};

}  // namespace gprof_lite::analysis::nvtx
