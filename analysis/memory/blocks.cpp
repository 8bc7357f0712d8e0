#include "analysis/memory/blocks.h"

#include <utility>

#include "base/text.h"

namespace gprof_lite::analysis::memory {

using trace::Allocator;
using trace::BlockChange;
using Use = Ledger::Use;

namespace {

const Pool* pool_of(Allocator framework) {
  return framework == Allocator::pytorch ? kPyTorch : kCuPy;
}

}  // namespace

void Blocks::add(const trace::Allocation& record) {
  if (has_blocks_) return;
  const attribution::Origins::Origin* origin = origins_.find(record.correlation);
  const bool is_freed = record.freed != 0;
  if (is_freed && !from_driver_.contains(record.address)) add_to(doubts_.from_before, record.bytes);
  follow({.time = record.time,
          .address = record.address,
          .bytes = record.bytes,
          .device = record.queue.device,
          .change = is_freed ? BlockChange::freed : BlockChange::allocated,
          .memory = record.memory},
         origin != nullptr ? origin->stack : trace::kNoStack);
}

void Blocks::follow(const trace::MemoryBlock& block, trace::StackId stack) {
  // No sum of real blocks overflows.
  constexpr std::uint64_t kMaxBytes = std::uint64_t{1} << 48;
  advance(block.time);
  switch (block.change) {
    case BlockChange::allocated:
      if (block.bytes >= kMaxBytes) return;
      return allocate(block, stack != trace::kNoStack ? stack : callers_.for_size(block.bytes));
    case BlockChange::freed:
      return free(block);
    case BlockChange::refused:
      return refuse(block, callers_.of(stack));
    case BlockChange::context_destroyed:
      return destroy_context(block);
  }
}

void Blocks::advance(Nanoseconds time) {
  const auto& steps = survey_.step_ends;
  for (; next_step_ < steps.size() && steps[next_step_].time < time; ++next_step_) {
    for (auto& [key, ledger] : ledgers_) ledger.end_step(steps[next_step_].follows_step);
  }
  const auto& calls = survey_.refusals;
  for (; !has_blocks_ && next_refusal_ < calls.size() && calls[next_refusal_].time < time;
       ++next_refusal_) {
    refuse(calls[next_refusal_]);
  }
}

// It does not say which GPU it was for, so with several it is left to the summary's warning.
void Blocks::refuse(const trace::FailedCall& call) {
  const std::string& name = function_name(call.function);
  const auto is_gpu = [](const auto& each) { return each.first.first == Space::device; };
  if (!contains_any(name, {"Malloc", "MemAlloc", "MemCreate"}) ||
      contains_any(name, {"Host", "Managed"}) || std::ranges::count_if(ledgers_, is_gpu) != 1) {
    return;
  }
  Ledger& ledger = ledgers_.begin()->second;
  Refusal refusal = ledger.refusal_of({.time = call.time, .bytes = call.bytes},
                                      callers_.of(trace::kNoStack).place);
  refusal.count = call.count;
  ledger.add(std::move(refusal));
}

Ledger& Blocks::ledger_of(const trace::MemoryBlock& block) {
  using enum trace::MemoryKind;
  if (block.memory == pinned || block.memory == pageable) return ledgers_[{Space::pinned, 0}];
  if (block.memory == managed || block.memory == managed_static)
    return ledgers_[{Space::managed, 0}];
  return ledgers_[{Space::device, block.device}];
}

void Blocks::allocate(const trace::MemoryBlock& block, trace::StackId stack) {
  const Callers::Caller& caller = callers_.of(stack);
  const bool is_tensor = is_framework(block.allocator);
  Live live{
      .entry = {block.bytes, 0, caller.is_library ? Use::library : Use::direct, block.allocator},
      .context = block.context};
  if (is_tensor) {
    live.entry.use = Use::tensor;
    retried_.erase(pool_of(block.allocator));
  }
  if (block.allocator == Allocator::pytorch && !std::exchange(has_pytorch_tensors_, true)) {
    for (auto& [address, each] : from_driver_) {
      if (each.pool == kPyTorch) make_segment(each);
    }
  } else if (block.allocator == Allocator::cupy) {
    has_cupy_arrays_ = true;
    if (Live* segment = cupy_segment_at(block.address)) {
      make_segment(*segment);
      live.ledger = segment->ledger;
    }
  }
  note_opaque();

  ByAddress& blocks = is_tensor ? tensors_ : from_driver_;
  if (const auto earlier = blocks.find(block.address); earlier != blocks.end()) {
    add_to(doubts_.freed_unseen, earlier->second.entry.bytes);
    free(block);
  }
  if (live.ledger == nullptr) live.ledger = &ledger_of(block);
  live.entry.holder = live.ledger->holder_of(stack, caller.place);
  if (!is_tensor && caller.pool == kCuPy) taken_by_cupy_.insert(block.address);
  if (block.allocator == Allocator::driver && block.memory == trace::MemoryKind::device) {
    if (caller.pool == kPyTorch && has_pytorch_tensors_) {
      live.entry.use = Use::segment;
    } else if (caller.pool != nullptr) {
      live.pool = caller.pool;
      add_to(opaque_[live.pool], block.bytes);
    }
  }
  live.ledger->allocate(block.time, live.entry);
  blocks.emplace(block.address, live);
}

void Blocks::free(const trace::MemoryBlock& block) {
  note_opaque();
  const bool is_tensor = is_framework(block.allocator);
  ByAddress& blocks = is_tensor ? tensors_ : from_driver_;
  if (const auto found = blocks.find(block.address); found != blocks.end()) {
    found->second.ledger->free(block.time, found->second.entry);
    leave_pool(found->second);
    blocks.erase(found);
    if (!is_tensor) taken_by_cupy_.erase(block.address);
  } else if (Live* segment =
                 block.allocator == Allocator::cupy ? cupy_segment_at(block.address) : nullptr) {
    // CuPy's first array was known only as the driver's block.
    segment->ledger->settle(block.time);
    make_segment(*segment);
  }
}

void Blocks::refuse(const trace::MemoryBlock& block, const Callers::Caller& caller) {
  Ledger& ledger = ledger_of(block);
  Refusal refusal = ledger.refusal_of(block, caller.place);
  if (is_framework(block.allocator)) {
    retried_.erase(pool_of(block.allocator));
  } else if (block.memory == trace::MemoryKind::device && block.allocator == Allocator::driver &&
             (caller.pool == kPyTorch || (caller.pool == kCuPy && has_cupy_arrays_))) {
    retried_[caller.pool] = {&ledger, std::move(refusal)};
    return;
  }
  ledger.add(std::move(refusal));
}

void Blocks::destroy_context(const trace::MemoryBlock& event) {
  note_opaque();
  for (auto at = from_driver_.begin(); at != from_driver_.end();) {
    Live& live = at->second;
    if (live.context != event.context || live.context == 0) {
      ++at;
      continue;
    }
    live.ledger->abandon(event.time, live.entry);
    leave_pool(live);
    taken_by_cupy_.erase(at->first);
    at = from_driver_.erase(at);
  }
}

Blocks::Live* Blocks::cupy_segment_at(std::uint64_t address) {
  auto start = taken_by_cupy_.upper_bound(address);
  if (start == taken_by_cupy_.begin()) return nullptr;
  Live& block = from_driver_.at(*--start);
  return address - *start < block.entry.bytes ? &block : nullptr;
}

void Blocks::make_segment(Live& block) {
  if (block.entry.use != Use::segment) block.ledger->make_segment(block.entry);
  leave_pool(block);
}

void Blocks::leave_pool(Live& block) {
  if (const Pool* pool = std::exchange(block.pool, nullptr))
    add_to(opaque_[pool], block.entry.bytes, -1);
}

void Blocks::note_opaque() {
  for (const auto& [pool, amount] : opaque_) {
    const bool is_first_array = pool == kCuPy && amount.blocks == 1;
    if (!is_first_array && amount.bytes > doubts_.opaque[pool].bytes) doubts_.opaque[pool] = amount;
  }
}

std::vector<Area> Blocks::finish() {
  advance(UINT64_MAX);
  note_opaque();
  for (const auto& [pool, request] : retried_) request.first->add(request.second);
  std::vector<Area> areas;
  for (auto& [key, ledger] : ledgers_) {
    Area area = ledger.finish();
    std::tie(area.space, area.device) = key;
    if (area.at_peak.in_use() != 0 || !area.refusals.empty()) areas.push_back(std::move(area));
  }
  return areas;
}

}  // namespace gprof_lite::analysis::memory
