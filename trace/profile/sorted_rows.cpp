#include "trace/profile/sorted_rows.h"

#include <algorithm>
#include <cstring>
#include <functional>

namespace gprof_lite::trace::profile {
namespace {

// Small enough to be sorted within the processor's cache.
constexpr std::size_t kRunBytes = 1 << 20;
// A cursor's read buffers: their total size, and the maximum for one run.
constexpr std::size_t kCursorBytes = 4 << 20;
constexpr std::size_t kMaxBufferBytes = 64 << 10;

std::uint64_t key_at(const std::byte* entry) {
  std::uint64_t key = 0;
  std::memcpy(&key, entry, sizeof key);
  return key;
}

void append(std::vector<std::byte>& to, const void* from, std::size_t size) {
  const auto* bytes = static_cast<const std::byte*>(from);
  to.insert(to.end(), bytes, bytes + size);
}

}  // namespace

void SortedRuns::add(std::uint64_t key, const void* row) {
  if (pending_.size() + entry_bytes_ > kRunBytes) write_run();
  pending_.reserve(kRunBytes);
  order_.emplace_back(key, pending_.size());
  append(pending_, &key, sizeof key);
  append(pending_, row, entry_bytes_ - sizeof key);
}

void SortedRuns::seal() {
  if (!pending_.empty()) write_run();
  pending_.shrink_to_fit();
  order_.shrink_to_fit();
  sorted_.shrink_to_fit();
}

void SortedRuns::write_run() {
  if (!std::ranges::is_sorted(order_)) {
    std::ranges::sort(order_);
    sorted_.reserve(kRunBytes);
    for (const auto& [key, offset] : order_) append(sorted_, &pending_[offset], entry_bytes_);
    pending_.swap(sorted_);
  }
  const std::uint64_t offset = scratch_->append(pending_);
  runs_.push_back({offset, offset + pending_.size()});
  pending_.clear();
  order_.clear();
  sorted_.clear();
}

SortedRuns::Cursor::Cursor(const SortedRuns& rows) : rows_(&rows) {
  const std::size_t share = std::min(kCursorBytes / (rows.runs_.size() + 1), kMaxBufferBytes);
  buffer_bytes_ = (share / rows.entry_bytes_ + 1) * rows.entry_bytes_;
  for (const Run& run : rows.runs_) {
    readers_.push_back({run.offset, run.end, {}, 0});
    heads_.emplace_back(next_key(readers_.back()), readers_.size() - 1);
  }
  std::ranges::make_heap(heads_, std::greater());
}

void SortedRuns::Cursor::take(void* row) {
  Reader& reader = readers_[heads_.front().second];
  constexpr std::size_t kKeyBytes = sizeof(std::uint64_t);
  std::memcpy(row, &reader.buffer[reader.next + kKeyBytes], rows_->entry_bytes_ - kKeyBytes);
  reader.next += rows_->entry_bytes_;
  if (reader.next == reader.buffer.size() && reader.offset == reader.end) {
    std::ranges::pop_heap(heads_, std::greater());
    heads_.pop_back();
    return;
  }
  // Rows are recorded nearly in order, so the same run usually stays on top and the loop ends
  // early.
  heads_.front().first = next_key(reader);
  for (std::size_t parent = 0, child = 1; child < heads_.size(); child = 2 * parent + 1) {
    if (child + 1 < heads_.size() && heads_[child + 1] < heads_[child]) ++child;
    if (heads_[parent] < heads_[child]) break;
    std::swap(heads_[parent], heads_[child]);
    parent = child;
  }
}

std::uint64_t SortedRuns::Cursor::next_key(Reader& reader) const {
  if (reader.next == reader.buffer.size()) {
    reader.buffer.resize(std::min<std::uint64_t>(buffer_bytes_, reader.end - reader.offset));
    rows_->scratch_->read(reader.offset, reader.buffer);
    reader.offset += reader.buffer.size();
    reader.next = 0;
  }
  return key_at(&reader.buffer[reader.next]);
}

}  // namespace gprof_lite::trace::profile
