#include "trace/profile/launch_index.h"

#include <algorithm>

namespace gprof_lite::trace::profile {
namespace {

constexpr std::size_t kLaunchesInBlock = 512;

}  // namespace

NameId LaunchIndex::find(CorrelationId correlation) {
  if (!built_) build();
  const auto after = std::ranges::upper_bound(blocks_, correlation, {}, &Block::first);
  if (after == blocks_.begin()) return kNoName;
  if (const Block* block = &after[-1]; block != current_) {
    launches_.resize(block->launches);
    scratch_.read(block->place, std::as_writable_bytes(std::span(launches_)));
    current_ = block;
  }
  const auto launch = std::ranges::lower_bound(launches_, correlation, {}, &Launch::correlation);
  return launch != launches_.end() && launch->correlation == correlation ? launch->name : kNoName;
}

void LaunchIndex::build() {
  added_.seal();
  for (SortedRows<NameId>::Cursor cursor(added_); !cursor.done();) {
    const auto correlation = static_cast<CorrelationId>(cursor.key());
    const NameId name = cursor.next();
    if (!cursor.done() && cursor.key() == correlation) continue;
    launches_.push_back({correlation, name});
    if (launches_.size() == kLaunchesInBlock || cursor.done()) write_block();
  }
  built_ = true;
}

void LaunchIndex::write_block() {
  blocks_.push_back({launches_.front().correlation, static_cast<std::uint32_t>(launches_.size()),
                     scratch_.append(std::as_bytes(std::span(launches_)))});
  launches_.clear();
}

}  // namespace gprof_lite::trace::profile
