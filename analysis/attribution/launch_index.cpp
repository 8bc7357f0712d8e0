#include "analysis/attribution/launch_index.h"

#include <algorithm>

namespace gprof_lite::analysis::attribution {

std::shared_ptr<LaunchIndex> LaunchIndex::of(trace::EventSource& events) {
  auto index = std::make_shared<LaunchIndex>();
  events.replay_only(trace::kEventSet<trace::DetailedKernel>, *index);
  return index;
}

const std::string& LaunchIndex::kernel_of(trace::CorrelationId correlation) {
  if (!built_) build();
  const auto after = std::ranges::upper_bound(blocks_, correlation, {}, &Block::first);
  if (after == blocks_.begin()) return text(trace::kNoName);
  if (const Block* block = &after[-1]; block != current_) {
    launches_.resize(block->launches);
    scratch_.read(block->offset, std::as_writable_bytes(std::span(launches_)));
    current_ = block;
  }
  const auto launch = std::ranges::lower_bound(launches_, correlation, {}, &Launch::correlation);
  const bool found = launch != launches_.end() && launch->correlation == correlation;
  return text(found ? launch->name : trace::kNoName);
}

void LaunchIndex::build() {
  constexpr std::size_t kLaunchesInBlock = 512;
  added_.seal();
  for (decltype(added_)::Cursor cursor(added_); !cursor.done();) {
    const auto correlation = static_cast<trace::CorrelationId>(cursor.key() >> 32);
    const trace::NameId name = cursor.next();
    if (!cursor.done() && cursor.key() >> 32 == correlation) continue;
    launches_.push_back({correlation, name});
    if (launches_.size() < kLaunchesInBlock && !cursor.done()) continue;
    blocks_.push_back({launches_.front().correlation, static_cast<std::uint32_t>(launches_.size()),
                       scratch_.append(std::as_bytes(std::span(launches_)))});
    launches_.clear();
  }
  built_ = true;
}

}  // namespace gprof_lite::analysis::attribution
