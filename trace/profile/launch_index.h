#pragma once

#include <cstdint>
#include <vector>

#include "trace/events.h"
#include "trace/profile/sorted_rows.h"

namespace gprof_lite::trace::profile {

// Finds the name of the last kernel with a correlation id. Only the first id of each block of
// launches stays in memory; calls come nearly in the order of their ids, so a block is read rarely.
class LaunchIndex {
 public:
  explicit LaunchIndex(Scratch& scratch) : scratch_(scratch), added_(scratch) {}

  // All of these come before the first find.
  void add(CorrelationId correlation, NameId name) { added_.add(correlation, name); }

  NameId find(CorrelationId correlation);

 private:
  struct Launch {
    CorrelationId correlation;
    NameId name;
  };
  struct Block {
    CorrelationId first;
    std::uint32_t launches;
    std::uint64_t place;
  };

  void build();
  void write_block();

  Scratch& scratch_;
  SortedRows<NameId> added_;
  bool built_ = false;
  std::vector<Block> blocks_;
  const Block* current_ = nullptr;
  std::vector<Launch> launches_;  // of the current block
};

}  // namespace gprof_lite::trace::profile
