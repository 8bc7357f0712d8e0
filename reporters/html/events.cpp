#include "reporters/html/events.h"

#include <map>
#include <unordered_map>
#include <utility>

#include "analysis/timeline/slices.h"
#include "base/buffered_output.h"
#include "reporters/html/coarsen.h"
#include "reporters/json/values.h"

namespace gprof_lite::reporters::html {
namespace {

using json::Json;
using timeline::Slice;

// Numbers different texts. Some programs never use one twice, so there is a limit.
class Texts {
 public:
  [[nodiscard]] bool has_room_for(const std::string& text) const {
    return bytes_ < kMaxBytes || indexes_.contains(text);
  }

  std::uint32_t index(const std::string& text) {
    const auto [entry, is_new] =
        indexes_.try_emplace(text, static_cast<std::uint32_t>(texts_.size()));
    if (is_new) {
      texts_.push_back(&entry->first);
      bytes_ += kEntryBytes + text.size();
    }
    return entry->second;
  }

  void append_array(std::string& out) const {
    out += '[';
    for (const std::string* text : texts_) {
      if (text != texts_.front()) out += ',';
      timeline::append_quoted(out, *text);
    }
    out += ']';
  }

 private:
  static constexpr std::size_t kMaxBytes = std::size_t{48} << 20;
  static constexpr std::size_t kEntryBytes = 96;

  std::unordered_map<std::string, std::uint32_t> indexes_;
  std::vector<const std::string*> texts_;
  std::size_t bytes_ = 0;
};

class EventWriter {
 public:
  EventWriter(trace::Nanoseconds origin, trace::Nanoseconds resolution, const Write& write)
      : origin_(origin), resolution_(resolution), out_(write) {}

  // Returns the process's lanes, each with the indexes and sizes of its rows.
  Json add(const ProcessReport& process, const Style& style) {
    const timeline::Layout layout = lay_out(process, timeline::detail_for(style.demangle),
                                            [this](const Slice& slice) { add(slice); });
    left_out_ += layout.left_out;
    Json lanes = Json::array();
    for (const timeline::Lane& lane : layout.lanes) {
      Json rows = Json::array();
      for (auto entry = rows_.lower_bound({lane.id, 0});
           entry != rows_.end() && entry->first.first == lane.id; ++entry) {
        Row& row = entry->second;
        write_group(row);
        rows.push_back({{"index", row.index}, {"records", row.records}});
      }
      lanes.push_back({{"device", lane.device}, {"name", lane.name}, {"rows", std::move(rows)}});
    }
    rows_.clear();
    return lanes;
  }

  std::string finish(Json head) {
    out_.flush();
    Json& notes = head["notes"] = Json::array();
    if (left_out_ > 0) notes.push_back(timeline::left_out_message(left_out_));
    if (lacks_texts_) {
      notes.push_back(
          "The run has too many different names or details for one page, so later ones are left "
          "out. --export-trace keeps them all.");
    }
    std::string text = json::dump(head);
    text.back() = ',';
    names_.append_array(text += R"("names":)");
    details_.append_array(text += R"(,"details":)");
    return text += '}';
  }

 private:
  struct Group {
    trace::Span time{};
    std::uint64_t slices = 0;
    trace::Nanoseconds busy = 0;
    // Of its longest slice.
    trace::Nanoseconds longest = 0;
    std::string name;
    std::string details;
    timeline::Category category{};
    trace::CorrelationId correlation = 0;
  };

  struct Row {
    std::uint32_t index = 0;
    std::uint64_t records = 0;
    trace::Nanoseconds last_end = 0;
    trace::CorrelationId last_correlation = 0;
    Grouping grouping;
    Group group;
  };

  void add(const Slice& slice) {
    const auto [entry, is_new] = rows_.try_emplace({slice.lane, slice.row});
    Row& row = entry->second;
    if (is_new) row = {.index = row_count_++, .last_end = origin_};
    Group& group = row.group;
    if (row.grouping.starts_group(slice.time, resolution_)) {
      write_group(row);
      group.time.start = slice.time.start;
    }
    group.time.end = slice.time.end;
    group.busy += slice.time.duration();
    if (group.slices++ == 0 || slice.time.duration() > group.longest) {
      group.longest = slice.time.duration();
      group.name = slice.name;
      group.details = slice.details;
      group.category = slice.category;
      group.correlation = slice.correlation;
    }
  }

  void write_group(Row& row) {
    Group& group = row.group;
    if (group.slices == 0) return;
    put(row.index);
    put(group.time.start - std::exchange(row.last_end, group.time.end));
    put(group.time.duration());
    put((2 * name_index(group)) + (group.slices > 1 ? 1 : 0));
    if (group.slices > 1) {
      put(group.slices);
      put(group.busy);
    } else {
      put(details_index(group));
      const std::uint64_t now = group.correlation;
      const std::uint64_t last = std::exchange(row.last_correlation, group.correlation);
      put(now >= last ? 2 * (now - last) : (2 * (last - now)) - 1);
    }
    ++row.records;
    group.slices = group.busy = 0;
  }

  // Only NVTX has names without number. The others are in the tables anyway.
  std::uint64_t name_index(const Group& group) {
    using enum timeline::Category;
    const std::string prefix = std::string(word(group.category)) + ' ';
    const std::string name = prefix + group.name;
    if ((group.category != range && group.category != mark) || names_.has_room_for(name)) {
      return names_.index(name);
    }
    lacks_texts_ = true;
    return names_.index(prefix + "(name left out)");
  }

  std::uint64_t details_index(const Group& group) {
    if (details_.has_room_for(group.details)) return details_.index(group.details);
    lacks_texts_ = true;
    return details_.index("");
  }

  void put(std::uint64_t number) {
    std::string& bytes = out_.lines();
    for (; number >= 0x80; number >>= 7) bytes += static_cast<char>(number | 0x80);
    bytes += static_cast<char>(number);
  }

  trace::Nanoseconds origin_;
  trace::Nanoseconds resolution_;
  BufferedOutput out_;
  Texts names_;  // each after its category and a space
  Texts details_;
  std::map<std::pair<std::uint32_t, std::uint32_t>, Row> rows_;  // by lane and row
  std::uint32_t row_count_ = 0;
  std::uint64_t left_out_ = 0;
  bool lacks_texts_ = false;
};

}  // namespace

std::string write_events(const timeline::Timeline& timeline, std::uint64_t most, const Style& style,
                         const Write& write) {
  const trace::Nanoseconds resolution = choose_resolution(timeline, most);
  EventWriter writer(timeline.origin, resolution, write);
  Json processes = Json::array();
  for (const timeline::Process& process : timeline.processes) {
    processes.push_back({{"name", process.name}, {"lanes", writer.add(*process.report, style)}});
  }
  return writer.finish({{"events", timeline.slices},
                        {"most_events", most},
                        {"resolution_ns", resolution},
                        {"processes", std::move(processes)}});
}

}  // namespace gprof_lite::reporters::html
