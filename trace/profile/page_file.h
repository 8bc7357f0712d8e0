// The pages of an SQLite database that we write ourselves, as SQLite's file format describes them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/descriptor.h"

namespace gprof_lite::trace::profile {

// The database has pages of kPageBytes, no auto-vacuum and no free pages, and SQLite has closed it.
// Every failure is a ProfileError.
class PageFile {
 public:
  static constexpr std::size_t kPageBytes = 4096;

  explicit PageFile(Descriptor file);

  // The number of a new page at the end of the file. It must be written before write_header().
  std::uint32_t allocate();
  // Allocates and writes consecutive pages. Returns their numbers.
  std::vector<std::uint32_t> append(std::span<const std::uint8_t> pages);
  // Writes a page in the place of a released one, or else at the end. Returns its number.
  std::uint32_t put(std::span<const std::uint8_t> page);
  void write(std::uint32_t first_page, std::span<const std::uint8_t> pages);
  // Nothing in the file refers to the page any more.
  void release(std::uint32_t page) { released_.push_back(page); }

  // Makes the new pages part of the database.
  void write_header();
  // Hands the released pages to SQLite, and clears kUnfinishedMark.
  void finish();

 private:
  void write_at(std::uint64_t offset, std::span<const std::uint8_t> bytes);

  Descriptor file_;
  std::array<std::uint8_t, 100> header_{};
  std::uint32_t last_page_ = 0;
  std::vector<std::uint32_t> released_;
};

}  // namespace gprof_lite::trace::profile
