// Which rows a table shows, in what order, and with which columns.
#pragma once

#include <regex.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gprof_lite::analysis {

class Trim {
 public:
  // What sorting and filtering need of a row.
  struct Candidate {
    std::string_view name;
    bool wanted;  // by the filter
    std::uint64_t calls;
    std::uint64_t total;
    std::uint64_t min;
    std::uint64_t max;
  };

  std::optional<std::size_t> top;
  bool stats = false;

  // Both throw std::invalid_argument with what they expect. Each pattern adds to the rows kept.
  void sort_by(const std::string& key);
  void keep_matching(const std::string& pattern);

  // Unless rows are dropped already, keeps few enough to read on a terminal.
  void fit_terminal();
  // The trim for the list of ranges itself.
  [[nodiscard]] Trim of_ranges() const;

  // Each is empty unless it was given.
  [[nodiscard]] std::string_view sort_key() const { return sort_key_; }
  [[nodiscard]] const std::string& pattern() const { return pattern_; }

  [[nodiscard]] bool filters() const { return expression_ != nullptr; }
  [[nodiscard]] bool drops_rows() const { return top || filters(); }
  // Anywhere in the name. Without a filter, every name does.
  [[nodiscard]] bool matches(std::string_view name) const;
  // The trim for the rows of a range. One that matches by its own name keeps them all.
  [[nodiscard]] Trim within(std::string_view range) const;

  // The indices of the rows to show, in order. Equal rows keep their order.
  [[nodiscard]] std::vector<std::size_t> choose(std::span<const Candidate> rows) const;

  // "Left out by --top: WHAT."
  [[nodiscard]] std::string left_out(std::string_view what) const;

 private:
  std::string_view sort_key_;
  std::string pattern_;
  bool fits_terminal_ = false;
  // POSIX, because std::regex recurses for each character and a kernel's name can have thousands.
  std::shared_ptr<const regex_t> expression_;
};

// Which rows a report has, and whether their names are demangled.
struct Selection {
  bool demangle = true;
  Trim trim;
};

}  // namespace gprof_lite::analysis
