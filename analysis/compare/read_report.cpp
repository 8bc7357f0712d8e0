#include "analysis/compare/read_report.h"

#include <fmt/format.h>
#include <rapidjson/encodedstream.h>
#include <rapidjson/filereadstream.h>

#include <algorithm>
#include <cmath>
#include <istream>
#include <nlohmann/json.hpp>
#include <utility>

#include "analysis/bursts/estimates.h"
#include "analysis/counters/warnings.h"
#include "base/text.h"
#include "trace/profile/error.h"

namespace gprof_lite::analysis::compare {
namespace {

using Json = nlohmann::json;
using trace::ProfileError;

constexpr std::size_t kReadBytes = std::size_t{64} << 10;

// A JSON value, and its path for error messages. A missing member reads as null.
class Node {
 public:
  Node(const Json& value, std::string path) : value_(&value), path_(std::move(path)) {}

  [[nodiscard]] bool is_null() const { return value_->is_null(); }

  [[nodiscard]] bool has(const char* key) const { return value_->contains(key); }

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

  void require(bool condition, std::string_view wanted) const {
    if (condition) return;
    throw ProfileError(
        fmt::format("{} should be {}{}.", path_, wanted, is_null() ? ", and is missing" : ""));
  }

 private:
  const Json* value_;
  std::string path_;
};

ReportedRow read_row(const Node& node) {
  ReportedRow row{{.calls = node["calls"].number(),
                   .untimed = node["untimed"].number_or_zero(),
                   .bytes = node["bytes"].number_or_zero()}};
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
    deciles.require(std::ranges::is_sorted(*row.deciles), "in ascending order");
  }
  return row;
}

// Notes it in the run if so.
bool lacks(const Node& object, const char* key, ComparedRun& run) {
  if (object.has(key)) return false;
  run.missing_keys.insert(key);
  return true;
}

bool was_trimmed(const Node& tables, const char* key) {
  return tables["left_out"][key].number_or_zero() > 0;
}

void read_gpu_rows(const Node& tables, RowStatistics* range_work, ComparedRun& run) {
  Process& process = run.processes.back();
  for (const Node& row : tables["kernels"].items()) {
    const std::string symbol = row["mangled_name"].text_or_empty();
    process.add_kernel(symbol.empty() ? row["name"].text() : symbol, read_row(row), range_work);
  }
  for (const Node& row : tables["copies"].items()) {
    ReportedRow copies = read_row(row);
    copies.lacks_bytes = lacks(row, "bytes", run) || row["bytes"].is_null();
    process.add_copy(row["name"].text(), copies, range_work);
  }
  for (const auto& [key, kind] : {std::pair("kernels", Kind::kernel), {"copies", Kind::copy}}) {
    if (!was_trimmed(tables, key)) continue;
    if (range_work == nullptr) process.trimmed.insert(kind);
    if (range_work != nullptr) process.trimmed.insert({Kind::range_work, Kind::range_inferred});
  }
}

stacks::Place read_place(const Node& node) {
  return {.function = node["function"].text_or_empty(),
          .file = node["file"].text_or_empty(),
          .line = static_cast<std::uint32_t>(node["line"].number_or_zero()),
          .source = node["source"].text_or_empty()};
}

Site read_site(const Node& node) {
  return {read_place(node),
          saturating_add(node["kernel_ns"].number_or_zero(), node["copy_ns"].number_or_zero()),
          node["idle_ns"].number_or_zero()};
}

void read_peaks(const Node& node, Process& process) {
  const Node figures = node["memory"];
  if (figures.is_null()) return;
  const auto device_of = [](const Node& row) {
    return static_cast<std::uint32_t>(row["device"].number());
  };
  auto& peaks = process.peaks.emplace();
  for (const Node& gpu : figures["gpus"].items())
    peaks[device_of(gpu)].bytes = gpu["peak_bytes"].number();
  if (was_trimmed(node, "at_peak")) return;
  for (const Node& site : figures["at_peak"].items_if_any()) {
    const auto peak = peaks.find(device_of(site));
    site["device"].require(peak != peaks.end(), "one of the devices in gpus");
    peak->second.sites.push_back({.place = read_place(site), .bytes = site["bytes"].number()});
  }
}

void read_steps(const Node& node, ComparedRun& run) {
  if (node.is_null()) return;
  run.has_looked_for_steps = true;
  if (node["count"].number() == 0) return;
  run.is_steady = run.is_steady || node["limits_report"].flag();
  run.processes.back().steps = {node["count"].number(),   node["trimmed_mean_ns"].number(),
                                node["p10_ns"].number(),  node["p90_ns"].number(),
                                node["idle_ns"].number(), node["operations"].number()};
}

void read_process(const Node& node, ComparedRun& run) {
  for (const Node& device : node["devices"].items_if_any()) {
    if (!device["name"].is_null()) run.gpu_models.insert(device["name"].text());
  }
  Process& process = run.processes.emplace_back();
  if (!node["rank"].is_null()) process.rank = static_cast<std::uint32_t>(node["rank"].number());
  for (const Node& device : node["unified_memory"]["devices"].items_if_any()) {
    process.page_faults = saturating_add(
        process.page_faults, device["gpu_page_fault_groups"]["total_ns"].number_or_zero());
  }
  for (const char* key : {"rank", "unified_memory"}) lacks(node, key, run);
  read_gpu_rows(node, nullptr, run);
  read_steps(node["steps"], run);
  read_peaks(node, process);
  if (!was_trimmed(node, "call_sites"))
    std::ranges::transform(node["call_sites"].items_if_any(), std::back_inserter(process.sites),
                           read_site);
  // Trimming may keep a range on one thread and drop it on another, so none is reliable.
  if (lacks(node, "nvtx_ranges", run) || was_trimmed(node, "nvtx_ranges")) {
    process.trimmed.insert({Kind::range, Kind::range_work, Kind::range_inferred});
    return;
  }
  for (const Node& range : node["nvtx_ranges"].items_if_any()) {
    const std::string name = range["name"].text();
    const std::string domain = range["domain"].text_or_empty();
    read_gpu_rows(range, &process.add_range(name, domain, read_row(range)), run);
    if (const Node inferred = range["inferred"]; !inferred.is_null())
      read_gpu_rows(inferred, &process.rows[{Kind::range_inferred, name, domain}], run);
  }
}

ComparedRun read_document(const Json& document) {
  if (!document.is_object() || !document.contains("schema") || !document.contains("processes")) {
    throw ProfileError(document.contains("traceEvents")
                           ? "it is a timeline, not a report."
                           : R"(it is JSON, but lacks a report's "schema" and "processes".)");
  }
  const Node root(document, "");
  if (const std::uint64_t schema = root["schema"].number(); schema != 1) {
    throw ProfileError(
        fmt::format("it has schema {}, and this gprof-lite reads schema 1.", schema));
  }
  ComparedRun run{.complete = root["complete"].flag()};
  if (!root["exit_status"].is_null())
    run.exit_status = static_cast<int>(root["exit_status"].number());
  for (const Node& warning : root["warnings"].items_if_any()) {
    const std::string code = warning["code"].text_or_empty();
    if (code == counters::kHostTimesLeftOut) run.replayed = true;
    if (code == bursts::kSampled) run.is_sampled = true;
    run.add_memory_warning(code);
  }
  for (const Node& median : root["earlier_step_times_ns"].items_if_any())
    run.earlier_step_times.push_back(median.number());
  for (const Node& process : root["processes"].items()) read_process(process, run);
  return run;
}

// A report can hold millions of events, so this builds the document without them.
class PruningHandler final : public nlohmann::json_sax<Json> {
 public:
  explicit PruningHandler(Json& document) : next_(&document) {}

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
    // The key alone shows that the file is a timeline.
    if (name == "traceEvents") next_ = nullptr;
    return true;
  }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const Json::exception& error) override {
    std::string_view why = error.what();
    why.remove_prefix(why.find("] ") + 2);
    throw ProfileError(fmt::format("it is not valid JSON: {}.", first_bytes(why, 200)));
  }

 private:
  // Where the next value goes. Null inside a skipped member.
  Json* next_slot() {
    if (open_.empty()) return next_;
    if (open_.back() == nullptr) return nullptr;
    return open_.back()->is_array() ? &open_.back()->emplace_back() : next_;
  }

  bool put(auto value) {
    if (Json* slot = next_slot()) *slot = std::move(value);
    return true;
  }

  bool open(Json::value_t type) {
    // A report nests eight levels deep. The limit is because copying a value recurses.
    constexpr std::size_t kMaxDepth = 32;
    Json* slot = open_.size() < kMaxDepth ? next_slot() : nullptr;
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

using DecodedFile = rapidjson::AutoUTFInputStream<unsigned, rapidjson::FileReadStream>;

// Passes the text to the parser as UTF-8. It ends at a NUL, which is how RapidJSON reports the end.
class Utf8Buffer final : public std::streambuf {
 public:
  explicit Utf8Buffer(DecodedFile& text) : text_(text) {}

 private:
  int_type underflow() override {
    bytes_.clear();
    for (unsigned code = 0; bytes_.size() < kReadBytes && text_.Peek() != 0;) {
      if (text_.Peek() < 0x80) {
        bytes_ += static_cast<char>(text_.Take());
      } else if (rapidjson::AutoUTF<unsigned>::Decode(text_, &code)) {
        append_utf8(bytes_, code);
      } else {
        bytes_ += '\xFF';  // never valid in UTF-8, so the parser reports its line and column
      }
    }
    setg(bytes_.data(), bytes_.data(), bytes_.data() + bytes_.size());
    return bytes_.empty() ? traits_type::eof() : traits_type::to_int_type(bytes_.front());
  }

  DecodedFile& text_;
  std::string bytes_;
};

}  // namespace

std::optional<ComparedRun> read_report(std::FILE* file) {
  std::vector<char> buffer(kReadBytes);
  rapidjson::FileReadStream bytes(file, buffer.data(), buffer.size());
  DecodedFile text(bytes);
  if (text.Peek() == '\177') throw ProfileError("it is a program.");  // as ELF files start
  const bool starts_like_json =
      std::u32string_view(U"{[ \t\r\n").find(text.Peek()) != std::u32string_view::npos;
  if (!starts_like_json && !text.HasBOM()) return std::nullopt;

  Utf8Buffer utf8(text);
  Json document;
  PruningHandler handler(document);
  Json::sax_parse(std::istream(&utf8), &handler);
  return read_document(document);
}

}  // namespace gprof_lite::analysis::compare
