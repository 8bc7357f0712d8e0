#include "analysis/nvtx/statistics.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace gprof_lite::analysis::nvtx {

using attribution::RangeInstance;

std::optional<attribution::RangeId> Statistics::on_start(const trace::Marker& marker,
                                                         std::string_view domain,
                                                         std::uint64_t sequence) {
  count_event();
  const std::optional<attribution::RangeId> id = ranges_->find_or_add(marker, domain);
  if (!id) return id;
  if (std::string name = ranges_->hold_name((*ranges_)[*id], marker.text); !name.empty())
    held_names_.emplace(sequence, std::move(name));
  return id;
}

bool Statistics::on_end(attribution::RangeId id, const RangeInstance& instance,
                        trace::Nanoseconds end) {
  Range& range = (*ranges_)[id];
  if (!ranges_->add_duration(range, end - instance.start)) return false;
  std::string name = take_name(instance);
  if (end < range.first_end) {
    range.first_end = end;
    if (!name.empty()) range.name = std::move(name);
  }
  // What later instances of the range hold so far lies within this one too, and they may never end.
  for (Pending* pending : {&own_, &inferred_}) {
    auto& open_work = pending->open_work;
    auto open = open_work.lower_bound({id, instance.sequence});
    for (; open != open_work.end() && open->first.first == id; open = open_work.erase(open))
      lost_ += ranges_->move_work(open->second, range.*pending->total);
  }
  return true;
}

void Statistics::on_drop(attribution::RangeId id, const RangeInstance& instance) {
  take_name(instance);
  for (Pending* pending : {&own_, &inferred_}) {
    if (auto open = pending->open_work.extract({id, instance.sequence}))
      ranges_->discard_work(open.mapped());
  }
}

std::string Statistics::take_name(const RangeInstance& instance) {
  auto held = held_names_.extract(instance.sequence);
  return held ? ranges_->release_name(std::move(held.mapped())) : "";
}

void Statistics::on_work(const attribution::Call& call, const Sample& work, bool first) {
  if (call.scope) add_work(own_, call, work, first);
}

void Statistics::on_inferred_work(const attribution::Call& call, const Sample& work, bool first) {
  add_work(inferred_, call, work, first);
}

void Statistics::add_work(Pending& pending, const attribution::Call& call, const Sample& work,
                          bool first) {
  pending.batch.add(call, work);
  if (first)
    pending.batch.add(call, {Operation::call(call.function), call.time.duration(), 0, true});
  count_event();
}

// A flush costs a step for each long range and tally that it touches, so the more it took, the
// longer the next one waits.
void Statistics::count_event() {
  if (++batch_events_ >= std::clamp(16 * flush_steps_, kMinBatch, kMaxBatch)) flush();
}

void Statistics::flush() {
  batch_events_ = flush_steps_ = 0;
  flush(own_);
  flush(inferred_);
}

void Statistics::flush(Pending& pending) {
  attribution::WorkBatch& batch = pending.batch;
  std::vector<attribution::WorkBatch::Slice> slices = batch.slices();
  std::ranges::sort(slices, {},
                    [](const auto& slice) { return Key(slice.range, slice.instance->sequence); });
  // Of several instances of a range, one that has ended takes an operation, or else the innermost.
  constexpr std::size_t kShort = 32;
  std::vector<Credit> credits;
  Credit open{};  // for the innermost open instance; `begin` is the first operation not yet taken
  for (auto slice = slices.begin(); slice != slices.end(); ++slice) {
    if (slice->end > slice->begin + kShort) ++flush_steps_;
    if (open.to != nullptr) credits.push_back({open.to, open.begin, slice->begin});
    open.begin = std::max(open.begin, slice->begin);
    if (slice->instance->end) {
      credits.push_back({&((*ranges_)[slice->range].*pending.total), open.begin, slice->end});
      open.begin = std::max(open.begin, slice->end);
    } else {
      open = {&pending.open_work[{slice->range, slice->instance->sequence}], open.begin,
              slice->end};
    }
    if (slice + 1 == slices.end() || slice[1].range != slice->range)
      credits.push_back(std::exchange(open, {}));
  }
  std::erase_if(credits, [&](const Credit& credit) {
    if (credit.end > credit.begin + kShort) return false;
    add_each(batch, credit);
    return true;
  });
  add_shared(batch, credits);
  batch.clear();
}

void Statistics::add_each(const attribution::WorkBatch& batch, const Credit& credit) {
  for (std::size_t index = credit.begin; index < credit.end; ++index) {
    if (!ranges_->add_work(*credit.to, batch[index])) ++lost_;
  }
}

// Divide and conquer. The credits that span one point share two running totals, outward from that
// point, so an operation is added once however many of them it is in.
void Statistics::add_shared(const attribution::WorkBatch& batch, std::span<Credit> credits) {
  if (credits.empty()) return;
  const auto median = credits.begin() + (std::ssize(credits) / 2);
  std::ranges::nth_element(credits, median, {}, &Credit::begin);
  const std::size_t point = median->begin;
  const auto rest = std::ranges::partition(credits, [=](auto& one) { return one.end <= point; });
  const auto later = std::ranges::partition(rest, [=](auto& one) { return one.begin <= point; });
  const std::span<Credit> spanning(rest.begin(), later.begin());
  add_shared(batch, {credits.begin(), rest.begin()});
  add_shared(batch, later);
  if (constexpr std::size_t kFew = 8; spanning.size() <= kFew) {
    for (const Credit& credit : spanning) add_each(batch, credit);
    return;
  }
  for (const bool forward : {false, true}) {
    const auto reach = [=](const Credit& one) {
      return forward ? one.end - point : point - one.begin;
    };
    std::ranges::sort(spanning, {}, reach);
    Tallies total;
    std::size_t added = 0;
    for (const Credit& credit : spanning) {
      for (; added < reach(credit); ++added) {
        const Sample& sample = batch[forward ? point + added : point - 1 - added];
        total[sample.operation].add(sample);
      }
      lost_ += ranges_->merge_work(total, *credit.to);
      flush_steps_ += total.size();
    }
  }
}

}  // namespace gprof_lite::analysis::nvtx
