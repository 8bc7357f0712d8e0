// Attribution in reverse: the kernel that an API call launched. A replay plays a call before its
// kernel, so the index is filled by an earlier replay. It spills to a temporary file.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "analysis/name_table.h"
#include "trace/profile/sorted_rows.h"

namespace gprof_lite::analysis::attribution {

class LaunchIndex final : public NameTable {
 public:
  // Replays the events. A sink that replays them anyway can pass on names and kernels instead.
  static std::shared_ptr<LaunchIndex> of(trace::EventSource& events);

  using NameTable::add;
  void add(const trace::DetailedKernel& kernel) override {
    added_.add((std::uint64_t{kernel.correlation} << 32) | kernel.row, kernel.name);
  }

  // The symbol of the last kernel that was recorded with this id, as in nvprof, or empty. Call it
  // after the last add().
  const std::string& kernel_of(trace::CorrelationId correlation);

 private:
  struct Launch {
    trace::CorrelationId correlation;
    trace::NameId name;
  };
  // Calls come nearly in the order of their ids, so one block in memory is enough.
  struct Block {
    trace::CorrelationId first;
    std::uint32_t launches;
    std::uint64_t offset;
  };

  void build();

  trace::profile::Scratch scratch_;
  trace::profile::SortedRows<trace::NameId> added_{scratch_};
  bool built_ = false;
  std::vector<Block> blocks_;
  const Block* current_ = nullptr;
  std::vector<Launch> launches_;  // of the current block
};

}  // namespace gprof_lite::analysis::attribution
