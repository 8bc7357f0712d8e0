// Each lane is a "thread" of the format. Viewers drop a slice that overlaps another of its thread
// without nesting, so those go to further threads, one for each row. The ids are made up, since
// real ones repeat across hosts and viewers take them to be unique.

#include "reporters/trace_event/trace_event.h"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <iterator>
#include <map>
#include <utility>

#include "analysis/timeline/slices.h"
#include "base/buffered_output.h"

namespace gprof_lite::reporters::trace_event {
namespace {

using timeline::append_quoted;
using timeline::Slice;

class TraceWriter {
 public:
  TraceWriter(const timeline::Timeline& timeline, const Write& write)
      : origin_(timeline.origin),
        out_(write),
        last_thread_(static_cast<std::uint32_t>(timeline.processes.size())) {
    out_ += fmt::format(R"({}"displayTimeUnit":"ns","traceEvents":[)", kOpening);
    for (const Warning& warning : timeline.warnings) warnings_.push_back(warning.message);
  }

  void add(const timeline::Process& process, const Style& style) {
    ++process_;
    threads_.clear();
    launches_.assign(kRememberedLaunches, {});
    const timeline::Layout& layout = process.layout;
    const bool complete = process.report->complete() && layout.left_out == 0;
    complete_ = complete_ && complete;
    describe("process", process_,
             fmt::format("{}{}: {}", process.name, complete ? "" : " [incomplete]",
                         process.report->command));
    for (const timeline::Lane& lane : layout.lanes) add_threads(process, lane);
    lay_out(*process.report, timeline::detail_for(style.demangle),
            [this](const Slice& slice) { add(slice); });
    for (const Warning& warning : process.report->warnings) warn(process, warning.message);
    if (layout.left_out > 0) warn(process, timeline::left_out_message(layout.left_out));
  }

  void finish(bool run_is_complete) {
    std::string& text = out_.lines();
    text += fmt::format(
        "\n"
        R"(],"metadata":{{"origin_ns":"{}","complete":{},"warnings":[)",
        origin_, run_is_complete && complete_);
    for (const std::string& warning : warnings_) {
      if (&warning != warnings_.data()) text += ',';
      append_quoted(text, warning);
    }
    text += "]}}\n";
    out_.flush();
  }

 private:
  // Far more than a GPU lets wait.
  static constexpr std::size_t kRememberedLaunches = std::size_t{1} << 18;
  static constexpr std::uint32_t kNested = UINT32_MAX;  // in place of a row

  struct Launch {
    trace::CorrelationId correlation = 0;
    std::uint32_t thread = 0;
    trace::Nanoseconds start = 0;
  };

  void add(const Slice& slice) {
    const std::uint32_t thread = threads_[{slice.lane, slice.nests ? kNested : slice.row}];
    const bool is_mark = slice.category == timeline::Category::mark;
    std::string& line = open(is_mark ? R"("ph":"i","s":"t")" : R"("ph":"X")", thread);
    put_time(line, "ts", slice.time.start - origin_);
    if (!is_mark) put_time(line, "dur", slice.time.duration());
    line.append(R"(,"cat":")").append(word(slice.category)) += R"(","name":)";
    append_quoted(line, slice.name);
    line.append(R"(,"args":{)").append(slice.details);
    if (slice.correlation != 0) {
      line += slice.details.empty() ? R"("correlation":)" : R"(,"correlation":)";
      line += std::to_string(slice.correlation);
    }
    line += "}}";

    Launch& launch = launches_[slice.correlation % kRememberedLaunches];
    const bool is_known = launch.correlation == slice.correlation;
    if (slice.category == timeline::Category::launch && !is_known) {
      launch = {slice.correlation, thread, slice.time.start};
    } else if (is_gpu_work(slice.category) && is_known && slice.correlation != 0) {
      ++arrows_;
      put_arrow_end(R"("ph":"s")", launch.thread, launch.start);
      put_arrow_end(R"("ph":"f","bp":"e")", thread, slice.time.start);
    }
  }

  void put_arrow_end(std::string_view phase, std::uint32_t thread, trace::Nanoseconds time) {
    std::string& line = open(phase, thread);
    put_time(line, "ts", time - origin_);
    fmt::format_to(std::back_inserter(line),
                   FMT_COMPILE(R"(,"cat":"launch","name":"launch","id":{}}})"), arrows_);
  }

  // Perfetto shows threads in the order of their ids, each after its name.
  void add_threads(const timeline::Process& process, const timeline::Lane& lane) {
    const std::string place = lane.device.empty() ? "" : " on " + lane.device;
    const auto add_thread = [&](std::uint32_t row, const std::string& name) {
      threads_[{lane.id, row}] = ++last_thread_;
      describe("thread", last_thread_, name + place);
    };
    add_thread(kNested, lane.name);
    int count = 1;
    for (auto side = process.side_rows.lower_bound({lane.id, 0});
         side != process.side_rows.end() && side->first == lane.id; ++side) {
      add_thread(side->second, fmt::format("{} #{}", lane.name, ++count));
    }
  }

  void describe(std::string_view what, std::uint32_t thread, std::string_view name) {
    std::string& line = open(R"("ph":"M")", thread);
    line += fmt::format(R"(,"name":"{}_name","args":{{"name":)", what);
    append_quoted(line, name);
    line += "}}";
    open(R"("ph":"M")", thread) +=
        fmt::format(R"(,"name":"{}_sort_index","args":{{"sort_index":{}}}}})", what, thread);
  }

  void warn(const timeline::Process& process, const std::string& message) {
    warnings_.push_back(process.name + ": " + message);
  }

  std::string& open(std::string_view phase, std::uint32_t thread) {
    std::string& line = out_.lines();
    fmt::format_to(std::back_inserter(line), FMT_COMPILE("{}\n{{{},\"pid\":{},\"tid\":{}"),
                   std::exchange(separator_, ","), phase, process_, thread);
    return line;
  }

  // Microseconds, counted from the origin so that a reader's double keeps all three decimals.
  static void put_time(std::string& line, std::string_view key, trace::Nanoseconds time) {
    fmt::format_to(std::back_inserter(line), FMT_COMPILE(R"(,"{}":{}.{:03})"), key, time / 1000,
                   time % 1000);
  }

  trace::Nanoseconds origin_;
  BufferedOutput out_;
  const char* separator_ = "";
  std::vector<std::string> warnings_;
  bool complete_ = true;
  std::uint32_t process_ = 0;
  std::uint32_t last_thread_;
  std::uint64_t arrows_ = 0;
  // By lane and row.
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> threads_;
  std::vector<Launch> launches_;  // by the low bits of the correlation id
};

}  // namespace

void write_trace(const RunReport& run, const timeline::Timeline& timeline, const Style& style,
                 const Write& write) {
  TraceWriter writer(timeline, write);
  for (const timeline::Process& process : timeline.processes) writer.add(process, style);
  writer.finish(run.complete());
}

}  // namespace gprof_lite::reporters::trace_event
