#include "trace/profile/sorted_rows.h"

#include <algorithm>
#include <cstring>
#include <functional>

namespace gprof_lite::trace::profile {
namespace {

constexpr std::size_t kRunBytes = 4 << 20;
// A cursor shares the first among its runs, and gives none more than the second.
constexpr std::size_t kCursorBytes = 4 << 20;
constexpr std::size_t kLargestBufferBytes = 64 << 10;

std::uint64_t key_at(const std::byte* entry) {
  std::uint64_t key = 0;
  std::memcpy(&key, entry, sizeof key);
  return key;
}

}  // namespace

void SortedRuns::add(std::uint64_t key, const void* row) {
  if (pending_.size() + entry_bytes_ > kRunBytes) write_run();
  const std::size_t place = pending_.size();
  pending_.resize(place + entry_bytes_);
  std::memcpy(&pending_[place], &key, sizeof key);
  std::memcpy(&pending_[place + sizeof key], row, entry_bytes_ - sizeof key);
}

void SortedRuns::seal() {
  if (!pending_.empty()) write_run();
  pending_.shrink_to_fit();
}

void SortedRuns::write_run() {
  std::vector<std::pair<std::uint64_t, std::size_t>> order;
  order.reserve(pending_.size() / entry_bytes_);
  for (std::size_t place = 0; place < pending_.size(); place += entry_bytes_) {
    order.emplace_back(key_at(&pending_[place]), place);
  }
  if (!std::ranges::is_sorted(order)) {
    std::ranges::sort(order);
    std::vector<std::byte> sorted(pending_.size());
    for (std::size_t i = 0; i < order.size(); ++i) {
      std::memcpy(&sorted[i * entry_bytes_], &pending_[order[i].second], entry_bytes_);
    }
    pending_.swap(sorted);
  }
  const std::uint64_t place = scratch_->append(pending_);
  runs_.push_back({place, place + pending_.size()});
  pending_.clear();
}

SortedRuns::Cursor::Cursor(const SortedRuns& rows) : rows_(&rows) {
  const std::size_t share = std::min(kCursorBytes / (rows.runs_.size() + 1), kLargestBufferBytes);
  buffer_bytes_ = (share / rows.entry_bytes_ + 1) * rows.entry_bytes_;
  for (const Run& run : rows.runs_) {
    readers_.push_back({run.place, run.end, {}, 0});
    queue_head(readers_.size() - 1);
  }
}

void SortedRuns::Cursor::take(void* row) {
  std::ranges::pop_heap(heads_, std::greater());
  const auto [key, run] = heads_.back();
  heads_.pop_back();
  Reader& reader = readers_[run];
  std::memcpy(row, &reader.buffer[reader.next + sizeof key], rows_->entry_bytes_ - sizeof key);
  reader.next += rows_->entry_bytes_;
  queue_head(run);
}

void SortedRuns::Cursor::queue_head(std::size_t run) {
  Reader& reader = readers_[run];
  if (reader.next == reader.buffer.size()) {
    if (reader.place == reader.end) return;
    reader.buffer.resize(std::min<std::uint64_t>(buffer_bytes_, reader.end - reader.place));
    rows_->scratch_->read(reader.place, reader.buffer);
    reader.place += reader.buffer.size();
    reader.next = 0;
  }
  heads_.emplace_back(key_at(&reader.buffer[reader.next]), run);
  std::ranges::push_heap(heads_, std::greater());
}

}  // namespace gprof_lite::trace::profile
