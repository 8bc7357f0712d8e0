#include "trace/profile/page_file.h"

#include <cerrno>

#include "base/io.h"
#include "trace/profile/error.h"
#include "trace/profile/file_format.h"
#include "trace/profile/sqlite.h"

namespace gprof_lite::trace::profile {
namespace {

// SQLite keeps the page at 1 GiB for its locks.
constexpr std::uint32_t kLockPage = ((std::uint32_t{1} << 30) / PageFile::kPageBytes) + 1;
constexpr std::uint32_t kMaxPages = (std::uint32_t{1} << 30) - 1;

// Offsets in the file's header.
constexpr std::size_t kPageCount = 28;
constexpr std::size_t kFirstFreeTrunk = 32;
constexpr std::size_t kFreePageCount = 36;

}  // namespace

PageFile::PageFile(Descriptor file) : file_(std::move(file)) {
  if (!read_all_at(file_.get(), std::as_writable_bytes(std::span(header_)), 0))
    fail_with_errno(errno);
  last_page_ = read_big_endian<4>(&header_[kPageCount]);
}

std::uint32_t PageFile::allocate() {
  if (last_page_ >= kMaxPages) throw ProfileError("it would pass SQLite's limit of 4 TiB.");
  if (++last_page_ == kLockPage) ++last_page_;
  return last_page_;
}

std::vector<std::uint32_t> PageFile::append(std::span<const std::uint8_t> pages) {
  std::vector<std::uint32_t> numbers(pages.size() / kPageBytes);
  for (std::uint32_t& number : numbers) number = allocate();
  for (std::size_t first = 0, end = 1; first < numbers.size(); ++end) {
    if (end < numbers.size() && numbers[end] == numbers[end - 1] + 1) continue;
    write(numbers[first], pages.subspan(first * kPageBytes, (end - first) * kPageBytes));
    first = end;
  }
  return numbers;
}

std::uint32_t PageFile::put(std::span<const std::uint8_t> page) {
  if (released_.empty()) released_.push_back(allocate());
  const std::uint32_t number = released_.back();
  released_.pop_back();
  write(number, page);
  return number;
}

void PageFile::write(std::uint32_t first_page, std::span<const std::uint8_t> pages) {
  write_at(std::uint64_t{first_page - 1} * kPageBytes, pages);
}

void PageFile::write_header() {
  write_big_endian<4>(&header_[kPageCount], last_page_);
  write_at(0, header_);
}

// Each becomes a trunk page that lists no leaves. They are a few for each table.
void PageFile::finish() {
  std::array<std::uint8_t, kPageBytes> trunk{};
  for (const std::uint32_t page : released_) {
    write(page, trunk);
    write_big_endian<4>(trunk.data(), page);
  }
  write_big_endian<4>(&header_[kFirstFreeTrunk], released_.empty() ? 0 : released_.back());
  write_big_endian<4>(&header_[kFreePageCount], released_.size());
  write_big_endian<4>(&header_[kUserVersionOffset], 0);
  write_header();
}

void PageFile::write_at(std::uint64_t offset, std::span<const std::uint8_t> bytes) {
  if (!write_all_at(file_.get(), std::as_bytes(bytes), offset)) fail_with_errno(errno);
}

}  // namespace gprof_lite::trace::profile
