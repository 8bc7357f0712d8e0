#include "launcher/cli/counter_options.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <stdexcept>

#include "analysis/advice/counter_rules.h"
#include "base/spelling.h"
#include "base/words.h"
#include "trace/counters/launch_filter.h"
#include "trace/counters/nvprof_ids.h"
#include "trace/counters/table.h"

namespace gprof_lite::launcher {
namespace {

using trace::CounterKind;

// Separated by commas or spaces.
std::vector<std::string> split_list(std::string list) {
  std::ranges::replace(list, ',', ' ');
  return split_words(list);
}

bool is_all(std::string_view word) { return word == "all" || word == "ALL" || word == "All"; }

bool is_counter_name(CounterKind kind, std::string_view name) {
  if (trace::counters::is_modern(name)) {
    return std::ranges::all_of(name, [](unsigned char letter) {
      return std::isalnum(letter) != 0 || letter == '_' || letter == '.';
    });
  }
  return trace::counters::find_supported(kind, name) != nullptr ||
         trace::counters::nvprof_id(kind, name);
}

analysis::Warning unknown_counter(CounterKind kind, std::string_view name) {
  const bool is_metric = kind == CounterKind::metric;
  const CounterKind other = is_metric ? CounterKind::event : CounterKind::metric;
  NearestName nearest(name);
  for (const trace::counters::Spec& spec : trace::counters::supported()) {
    if (spec.kind == kind) nearest.consider(spec.name);
  }
  std::string hint =
      is_metric ? "See gprof-lite --query-metrics." : "See gprof-lite --query-events.";
  if (trace::counters::find_supported(other, name) != nullptr) {
    hint = is_metric ? "It is an event: give it to --events."
                     : "It is a metric: give it to --metrics.";
  } else if (!nearest.best().empty()) {
    hint = fmt::format("Did you mean {}?", nearest.best());
  }
  return {"unknown_counter",
          fmt::format("There is no {} \"{}\". {}", is_metric ? "metric" : "event", name, hint),
          false};
}

}  // namespace

void CounterOptions::choose_devices(const std::string& list) {
  const std::vector<std::string> words = split_list(list);
  scope_.devices.clear();
  unused_scope_option_ = "--devices";
  if (words.size() == 1 && is_all(words[0])) return;
  for (const std::string& word : words) {
    const auto device = parse_number<std::uint32_t>(word);
    if (!device) throw std::invalid_argument("all, or device numbers such as 0,1");
    scope_.devices.push_back(*device);
  }
}

void CounterOptions::choose_kernels(const std::string& filter) {
  [[maybe_unused]] const trace::counters::LaunchFilter check(filter);
  scope_.kernels = filter;
  unused_scope_option_ = "--kernels";
}

void CounterOptions::add(CounterKind kind, const std::string& list) {
  unused_scope_option_ = {};
  for (const std::string& name : split_list(list)) {
    if (is_all(name)) {
      for (const trace::counters::Spec& spec : trace::counters::supported()) {
        if (spec.kind == kind && spec.in_all) request_counter(kind, spec.name);
      }
    } else if (is_counter_name(kind, name)) {
      request_counter(kind, name);
    } else {
      notices_.push_back(unknown_counter(kind, name));
    }
  }
}

void CounterOptions::add_roofline() {
  unused_scope_option_ = {};
  const auto request_part = [this](const trace::counters::RooflinePart& part) {
    request_counter(CounterKind::roofline, part.amount);
    request_counter(CounterKind::roofline, part.efficiency);
  };
  std::ranges::for_each(trace::counters::kRooflineArithmetic, request_part);
  request_part(trace::counters::kRooflineMemory);
}

void CounterOptions::add_explaining() {
  unused_scope_option_ = {};
  const std::string chosen = scope_.kernels;
  if (chosen.empty()) scope_.kernels = ":::[12]";
  for (const std::string_view name : analysis::advice::explaining_metrics())
    request_counter(CounterKind::metric, name);
  scope_.kernels = chosen;
}

void CounterOptions::add_query(CounterKind kind) {
  unused_scope_option_ = {};
  queries_.push_back({kind, scope_.devices});
}

void CounterOptions::request_counter(CounterKind kind, std::string_view name) {
  if (request_.empty() || request_.back().devices != scope_.devices ||
      request_.back().kernels != scope_.kernels) {
    request_.push_back(scope_);
  }
  const trace::counters::Wanted wanted{kind, std::string(name)};
  std::vector<trace::counters::Wanted>& counters = request_.back().counters;
  if (std::ranges::count(counters, wanted) == 0) counters.push_back(wanted);
}

std::vector<analysis::Warning> CounterOptions::notices() const {
  std::vector<analysis::Warning> notices = notices_;
  if (!unused_scope_option_.empty()) {
    notices.push_back(
        {"option_ignored",
         fmt::format(
             "{} applies only to a --metrics, --events or --roofline that comes after it. {}",
             unused_scope_option_,
             unused_scope_option_ == "--devices" ? "To choose GPUs, set CUDA_VISIBLE_DEVICES."
                                                 : "To trim the other tables, use --filter."),
         false});
  }
  return notices;
}

}  // namespace gprof_lite::launcher
