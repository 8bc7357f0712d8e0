#pragma once

#include "analysis/attribution/origins.h"
#include "analysis/memory/callers.h"
#include "analysis/memory/ledger.h"
#include "analysis/memory/survey.h"

namespace gprof_lite::analysis::memory {

// What the blocks of a replay leave unknown.
struct Doubts {
  Amount from_before;   // freed, but allocated before tracing began
  Amount freed_unseen;  // their addresses were allocated again
  // By pool, the most that it held at once in blocks whose insides were not seen.
  std::map<const Pool*, Amount> opaque;
};

// Follows the live blocks of a replay by their addresses, and enters each in its area's ledger.
class Blocks final : public NameTable {
 public:
  // Without `has_blocks` it reads CUPTI's records, and the survey's refusals.
  Blocks(stacks::Tree& tree, const Survey& survey, bool has_blocks)
      : tree_(tree), survey_(survey), has_blocks_(has_blocks) {}

  using NameTable::add;
  void add(const trace::Frame& frame) override { origins_.add(frame); }
  void add(const trace::ApiCall& call) override { origins_.add(call); }
  void add(const trace::Allocation& record) override;
  void add(const trace::MemoryBlock& block) override { follow(block, tree_.find(block.stack)); }
  void add(const trace::MemoryUsage& usage) override {
    ledgers_[{Space::device, usage.device}].add(usage);
  }

  std::vector<Area> finish();
  [[nodiscard]] const Doubts& doubts() const { return doubts_; }

 private:
  struct Live {
    Ledger* ledger;
    Ledger::Entry entry;
    const Pool* pool;  // that took it, until it is known as a segment
    std::uint32_t context;
  };
  using ByAddress = std::unordered_map<std::uint64_t, Live>;

  void follow(const trace::MemoryBlock& block, trace::StackId stack);
  void advance(Nanoseconds time);
  void allocate(const trace::MemoryBlock& block, trace::StackId stack);
  void free(const trace::MemoryBlock& block);
  void refuse(const trace::MemoryBlock& block, const Callers::Caller& caller);
  void refuse(const trace::FailedCall& call);
  void destroy_context(const trace::MemoryBlock& event);
  Ledger& ledger_of(const trace::MemoryBlock& block);
  Live* cupy_segment_at(std::uint64_t address);
  void make_segment(Live& block);
  void leave_pool(Live& block);
  void note_opaque();

  stacks::Tree& tree_;
  const Survey& survey_;
  bool has_blocks_;
  attribution::Origins origins_{tree_, *this};
  Callers callers_{tree_};
  std::size_t next_step_ = 0;
  std::size_t next_refusal_ = 0;

  std::map<std::pair<Space, std::uint32_t>, Ledger> ledgers_;
  ByAddress from_driver_;
  ByAddress tensors_;
  std::set<std::uint64_t> taken_by_cupy_;
  bool has_pytorch_tensors_ = false;
  bool has_cupy_arrays_ = false;
  std::map<const Pool*, Amount> opaque_;  // at present
  // By pool, its last request that the driver refused. It may yet empty its cache and try again.
  std::map<const Pool*, std::pair<Ledger*, Refusal>> retried_;
  Doubts doubts_;
};

}  // namespace gprof_lite::analysis::memory
