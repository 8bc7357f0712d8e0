#include "analysis/compare/read_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <utility>

#include "analysis/names.h"

#include "analysis/counters/warnings.h"
#include "base/text.h"

namespace gprof_lite::analysis::compare {
namespace {

using Json = nlohmann::json;

// A value, and the way to it for an error to name. One that is missing is null.
class Node {
 public:
  Node(const Json& value, std::string path) : value_(&value), path_(std::move(path)) {}

  [[nodiscard]] bool is_null() const { return value_->is_null(); }

  Node operator[](const char* key) const {
    static const Json missing;
    require(is_null() || value_->is_object(), "an object");
    const auto found = value_->find(key);
    return {found != value_->end() ? *found : missing, fmt::format("{}.{}", path_, key)};
  }

  [[nodiscard]] std::vector<Node> items() const {
    require(value_->is_array(), "an array");
    std::vector<Node> nodes;
    for (const Json& item : *value_)
      nodes.emplace_back(item, fmt::format("{}[{}]", path_, nodes.size()));
    return nodes;
  }
  [[nodiscard]] std::vector<Node> items_if_any() const {
    return is_null() ? std::vector<Node>() : items();
  }

  // Other programs write 1000 as 1000.0 or 1e3.
  [[nodiscard]] std::uint64_t number() const {
    if (value_->is_number_unsigned()) return value_->get<std::uint64_t>();
    const double real = value_->is_number() ? value_->get<double>() : -1;
    require(real >= 0 && real < 0x1p64, "a number that is not negative");
    return static_cast<std::uint64_t>(std::round(real));
  }
  [[nodiscard]] std::uint64_t number_or_zero() const { return is_null() ? 0 : number(); }

  [[nodiscard]] std::string text() const {
    require(value_->is_string(), "a string");
    return value_->get<std::string>();
  }
  [[nodiscard]] std::string text_or_empty() const { return is_null() ? "" : text(); }

  [[nodiscard]] bool flag() const {
    require(value_->is_boolean(), "true or false");
    return value_->get<bool>();
  }

  void require(bool holds, std::string_view wanted) const {
    if (holds) return;
    throw std::invalid_argument(
        fmt::format("{} should be {}{}.", path_, wanted, is_null() ? ", and is missing" : ""));
  }

 private:
  const Json* value_;
  std::string path_;
};

Measured read_row(const Node& node) {
  Measured row{.calls = node["calls"].number(),
               .untimed = node["untimed"].number_or_zero(),
               .bytes = node["bytes"].number_or_zero()};
  if (row.calls == 0) return row;
  row.total = node["total_ns"].number();
  row.min = node["min_ns"].number();
  row.max = node["max_ns"].number();
  row.deviation = node["stddev_ns"].number();
  row.p99 = node["p99_ns"].number_or_zero();
  if (const Node deciles = node["deciles_ns"]; !deciles.is_null()) {
    const std::vector<Node> items = deciles.items();
    deciles.require(items.size() == row.deciles.emplace().size(), "nine numbers");
    std::ranges::transform(items, row.deciles->begin(), &Node::number);
    deciles.require(std::ranges::is_sorted(*row.deciles), "in rising order");
  }
  return row;
}

bool lost_rows(const Node& tables, const char* key) {
  return tables["left_out"][key].number_or_zero() > 0;
}

void read_gpu_rows(const Node& tables, Process& process, Figures* range_work) {
  for (const Node& row : tables["kernels"].items()) {
    const std::string symbol = row["mangled_name"].text_or_empty();
    process.add_kernel(symbol.empty() ? row["name"].text() : symbol, read_row(row), range_work);
  }
  for (const Node& row : tables["copies"].items())
    process.add_copy(row["name"].text(), read_row(row), range_work);
  for (const auto& [key, kind] : {std::pair("kernels", Kind::kernel), {"copies", Kind::copy}}) {
    if (lost_rows(tables, key))
      process.trimmed.insert(range_work != nullptr ? Kind::range_work : kind);
  }
}

void read_process(const Node& node, Side& side) {
  for (const Node& device : node["devices"].items_if_any()) {
    if (!device["name"].is_null()) side.cards.insert(device["name"].text());
  }
  Process& process = side.processes.emplace_back();
  if (!node["rank"].is_null()) process.rank = static_cast<std::uint32_t>(node["rank"].number());
  for (const Node& device : node["unified_memory"]["devices"].items_if_any()) {
    process.page_faults = saturating_add(
        process.page_faults, device["gpu_page_fault_groups"]["total_ns"].number_or_zero());
  }
  read_gpu_rows(node, process, nullptr);
  // A range may have been kept on one thread and not on another, so none can be trusted.
  if (lost_rows(node, "nvtx_ranges")) {
    process.trimmed.insert({Kind::range, Kind::range_work});
    return;
  }
  for (const Node& range : node["nvtx_ranges"].items_if_any()) {
    read_gpu_rows(
        range, process,
        &process.add_range(range["name"].text(), range["domain"].text_or_empty(), read_row(range)));
  }
}

Side read_document(const Json& document) {
  if (!document.is_object() || !document.contains("schema") || !document.contains("processes")) {
    throw std::invalid_argument(
        document.contains("traceEvents")
            ? "it is a timeline, not a report."
            : R"(it is JSON, but lacks a report's "schema" and "processes".)");
  }
  const Node root(document, "");
  if (const std::uint64_t schema = root["schema"].number(); schema != 1) {
    throw std::invalid_argument(
        fmt::format("it has schema {}, and this gprof-lite reads schema 1.", schema));
  }
  Side side{.complete = root["complete"].flag()};
  if (!root["exit_status"].is_null())
    side.exit_status = static_cast<int>(root["exit_status"].number());
  for (const Node& warning : root["warnings"].items_if_any()) {
    if (warning["code"].text_or_empty() == counters::kHostTimesLeftOut) side.replayed = true;
  }
  for (const Node& process : root["processes"].items()) read_process(process, side);
  return side;
}

// A report can hold millions of events, which are passed over rather than kept.
class Pruner final : public nlohmann::json_sax<Json> {
 public:
  explicit Pruner(Json& document) : next_(&document) {}

  bool null() override { return put(nullptr); }
  bool boolean(bool value) override { return put(value); }
  bool number_integer(std::int64_t value) override { return put(value); }
  bool number_unsigned(std::uint64_t value) override { return put(value); }
  bool number_float(double value, const std::string& /*text*/) override { return put(value); }
  bool string(std::string& value) override { return put(std::move(value)); }
  bool binary(binary_t& /*value*/) override { return true; }
  bool start_object(std::size_t /*size*/) override { return open(Json::value_t::object); }
  bool start_array(std::size_t /*size*/) override { return open(Json::value_t::array); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(std::string& name) override {
    constexpr std::string_view kUnused[] = {"events", "api_calls", "merged", "comparison"};
    const bool kept = open_.back() != nullptr && std::ranges::count(kUnused, name) == 0;
    next_ = kept ? &(*open_.back())[name] : nullptr;
    // Its presence is all that is needed to name the kind of file.
    if (name == "traceEvents") next_ = nullptr;
    return true;
  }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const Json::exception& error) override {
    std::string_view why = error.what();
    why.remove_prefix(why.find("] ") + 2);
    throw std::invalid_argument(fmt::format("it is not valid JSON: {}.", first_bytes(why, 200)));
  }

 private:
  // Null within what is passed over.
  Json* place() {
    if (open_.empty()) return next_;
    if (open_.back() == nullptr) return nullptr;
    return open_.back()->is_array() ? &open_.back()->emplace_back() : next_;
  }

  bool put(auto value) {
    if (Json* slot = place()) *slot = std::move(value);
    return true;
  }

  bool open(Json::value_t type) {
    // A report goes eight deep, and copying a value recurses.
    constexpr std::size_t kDeepest = 32;
    Json* slot = open_.size() < kDeepest ? place() : nullptr;
    if (slot != nullptr) *slot = Json(type);
    open_.push_back(slot);
    return true;
  }

  bool close() {
    open_.pop_back();
    return true;
  }

  Json* next_;
  std::vector<Json*> open_;
};

std::u16string read_utf16(std::istream& in, bool big_endian) {
  std::u16string text;
  for (std::array<char, 2> pair{}; in.read(pair.data(), pair.size());) {
    if (big_endian) std::swap(pair[0], pair[1]);
    text += static_cast<char16_t>(static_cast<unsigned char>(pair[0]) |
                                  (static_cast<unsigned char>(pair[1]) << 8));
  }
  return text;
}

}  // namespace

std::optional<Side> read_report(std::istream& in) {
  const int first = in.get();
  const int second = in.peek();
  in.clear();
  in.unget();
  const auto opens = [](int byte) {
    return std::string_view("{[ \t\r\n").find(static_cast<char>(byte)) != std::string_view::npos;
  };
  const bool big_endian = (first == 0xFE && second == 0xFF) || (first == 0 && opens(second));
  const bool little_endian = (first == 0xFF && second == 0xFE) || (opens(first) && second == 0);

  Json document;
  Pruner pruner(document);
  // The parser passes over a byte-order mark.
  if (big_endian || little_endian) {
    Json::sax_parse(read_utf16(in, big_endian), &pruner);
  } else if (opens(first) || (first == 0xEF && second == 0xBB)) {
    Json::sax_parse(in, &pruner);
  } else {
    return std::nullopt;
  }
  return read_document(document);
}

}  // namespace gprof_lite::analysis::compare
