// What an analysis gives the reporters: a table, a time series or a tree. Text, CSV, JSON, the page
// and --merge each handle these three shapes once, so a new section needs no code in any of them.
// An analysis makes its sections with SectionOf, in section_of.h.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace gprof_lite::analysis {

enum class Unit : std::uint8_t {
  // As trace::CounterUnit.
  count,
  ratio,
  percent,
  bytes,
  bytes_per_second,
  level,  // from 0 to 10
  // In nanoseconds.
  time,
  giga,  // shown to people in multiples of 10^9, as the column's title must say
  text,
  varies,  // each cell has its own, of those that a counter may have
};

// As in JSON and the page's data.
std::string_view unit_word(Unit unit);

// How a column combines two rows whose key columns are equal.
enum class Merge : std::uint8_t { key, sum, min, max, none };

struct SectionCell {
  // The first alternative is an unknown value. Numbers are not negative. Text lasts as long as its
  // section.
  std::variant<std::monostate, std::uint64_t, double, std::string_view> value;
  Unit unit = Unit::varies;

  [[nodiscard]] bool known() const { return value.index() != 0; }
  // Each gives 0 or "" for a value of another kind.
  [[nodiscard]] double number() const;
  [[nodiscard]] std::string_view text() const;
};

inline std::uint64_t whole(double value) {
  return static_cast<std::uint64_t>(std::min(value, 0x1p63));
}

// Unknown if it is empty, or 0.
inline SectionCell text_or_null(std::string_view text) {
  return text.empty() ? SectionCell{{}, Unit::text} : SectionCell{text, Unit::text};
}
inline SectionCell count_or_null(std::uint64_t count) {
  return count == 0 ? SectionCell{{}, Unit::count} : SectionCell{count, Unit::count};
}

inline SectionCell number_or_null(std::optional<double> number) {
  return number ? SectionCell{*number} : SectionCell{};
}

struct ColumnInfo {
  std::string_view key;    // in JSON, which lacks the column if this is empty
  std::string_view title;  // for people, likewise
  Unit unit;
  std::size_t width;  // in text; 0 for the default
};

struct SectionInfo {
  // The first column of a series is its time. That of a tree is the text that is indented.
  enum class Shape : std::uint8_t { table, series, tree };
  // Where JSON puts the rows: in an array of the process, or in each kernel's object as an array,
  // as its only row, or as an object with the first column for keys. Rows have a kernel in their
  // scope if and only if they go into a kernel's object. Or in an array of the process's `memory`.
  enum class Placement : std::uint8_t { process, kernel_array, kernel_row, kernel_map, memory };

  std::string_view key;
  std::string_view title;
  Shape shape = Shape::table;
  Placement placement = Placement::process;
  std::string_view order_by;      // a column's key, largest first; else as the rows were added
  std::string_view note;          // how to read it
  bool replaces_summary = false;  // in text it comes first, and alone unless a summary is asked for
  bool on_request = false;        // text has it only if its key is among the Request's sections
  bool is_named = false;          // text puts the first column last, where it may be long
  bool keeps_all_rows = false;    // whatever --top and --filter say
  bool merges = true;             // or else --merge shows each process's own
  std::size_t usual_rows = SIZE_MAX;  // of each device in text, without --top or --filter
};

// How the OpenACC rows are made.
struct OpenAccOptions {
  bool inclusive = false;   // their times include those of the events inside them
  bool constructs = false;  // their names have the construct that caused them
};

// What the command line asks of the analyses.
struct Request {
  bool ranges = true;  // if no summary will be printed, NVTX ranges need not be added up
  std::set<std::string_view> sections;
  OpenAccOptions openacc;
  bool compares_ranks = false;
};

struct KernelName {
  std::string name;
  std::string symbol;

  [[nodiscard]] const std::string& shown(bool demangled) const { return demangled ? name : symbol; }
};

std::shared_ptr<const KernelName> kernel_scope(const std::string& symbol);

// What a row is about, beyond its key columns.
struct RowScope {
  std::optional<std::uint32_t> device;
  std::shared_ptr<const KernelName> kernel;
  std::optional<std::size_t> parent;  // in a tree, as SectionOf::add returned it
};

struct SectionRow {
  RowScope scope;
  std::vector<SectionCell> cells;  // one for each column
  bool is_placeholder;             // it only says why there is no value, and only JSON has it
  std::size_t depth = 0;
};

class Section {
 public:
  Section(const SectionInfo& info, std::vector<ColumnInfo> columns)
      : info_(info), columns_(std::move(columns)) {}
  Section(const Section&) = delete;
  Section& operator=(const Section&) = delete;
  virtual ~Section() = default;

  [[nodiscard]] const SectionInfo& info() const { return info_; }
  [[nodiscard]] const std::vector<ColumnInfo>& columns() const { return columns_; }
  [[nodiscard]] std::size_t column(std::string_view key) const;
  // By device and then in the section's order. In a tree, each row is followed by those below it.
  [[nodiscard]] std::vector<SectionRow> rows() const;
  // The same without placeholders.
  [[nodiscard]] std::vector<SectionRow> visible_rows() const;

  // The rows of one kernel, with those of all devices merged.
  [[nodiscard]] virtual std::unique_ptr<Section> of_kernel(std::string_view symbol) const = 0;
  // A section with no rows, into which this and others with its key can be merged.
  [[nodiscard]] virtual std::unique_ptr<Section> empty_copy() const = 0;
  // Overrides call this one too: text shows the result unasked if it would show either part.
  virtual void merge(const Section& other) { info_.on_request &= other.info_.on_request; }

 private:
  [[nodiscard]] virtual std::vector<SectionRow> rows_as_added() const = 0;

  SectionInfo info_;
  std::vector<ColumnInfo> columns_;
};

using Sections = std::vector<std::shared_ptr<const Section>>;

// Null if there is none with that key.
const Section* find_section(const Sections& sections, std::string_view key);

}  // namespace gprof_lite::analysis
