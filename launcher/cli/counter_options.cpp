#include "launcher/cli/counter_options.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <sstream>
#include <stdexcept>

#include "base/spelling.h"
#include "trace/counters/launch_filter.h"
#include "trace/counters/nvprof_ids.h"
#include "trace/counters/table.h"

namespace gprof_lite::launcher {
namespace {

using trace::CounterKind;

// Separated by commas or spaces.
std::vector<std::string> words_of_list(std::string list) {
  std::ranges::replace(list, ',', ' ');
  std::istringstream stream(list);
  std::vector<std::string> words;
  for (std::string word; stream >> word;) words.push_back(word);
  return words;
}

bool is_all(std::string_view word) { return word == "all" || word == "ALL" || word == "All"; }

bool is_counter_name(CounterKind kind, std::string_view name) {
  if (trace::counters::is_modern(name)) {
    return std::ranges::all_of(name, [](unsigned char letter) {
      return std::isalnum(letter) != 0 || letter == '_' || letter == '.';
    });
  }
  return trace::counters::find_served(kind, name) != nullptr ||
         trace::counters::nvprof_id(kind, name);
}

analysis::Warning unknown_counter(CounterKind kind, std::string_view name) {
  const bool is_metric = kind == CounterKind::metric;
  const CounterKind other = is_metric ? CounterKind::event : CounterKind::metric;
  NearestName nearest(name);
  for (const trace::counters::Spec& spec : trace::counters::served()) {
    if (spec.kind == kind) nearest.consider(spec.name);
  }
  std::string way_out =
      is_metric ? "See gprof-lite --query-metrics." : "See gprof-lite --query-events.";
  if (trace::counters::find_served(other, name) != nullptr) {
    way_out = is_metric ? "It is an event: give it to --events."
                        : "It is a metric: give it to --metrics.";
  } else if (!nearest.best().empty()) {
    way_out = fmt::format("Did you mean {}?", nearest.best());
  }
  return {"unknown_counter",
          fmt::format("There is no {} \"{}\". {}", is_metric ? "metric" : "event", name, way_out),
          false};
}

}  // namespace

void CounterOptions::choose_devices(const std::string& list) {
  const std::vector<std::string> words = words_of_list(list);
  chosen_.devices.clear();
  unused_choice_ = "--devices";
  if (words.size() == 1 && is_all(words[0])) return;
  for (const std::string& word : words) {
    const char* end = word.data() + word.size();
    const auto [stop, error] = std::from_chars(word.data(), end, chosen_.devices.emplace_back());
    if (error != std::errc() || stop != end) {
      throw std::invalid_argument("all, or numbers of devices such as 0,1");
    }
  }
}

void CounterOptions::choose_kernels(const std::string& filter) {
  [[maybe_unused]] const trace::counters::LaunchFilter check(filter);
  chosen_.kernels = filter;
  unused_choice_ = "--kernels";
}

void CounterOptions::add(CounterKind kind, const std::string& list) {
  unused_choice_ = {};
  for (const std::string& name : words_of_list(list)) {
    if (is_all(name)) {
      for (const trace::counters::Spec& spec : trace::counters::served()) {
        if (spec.kind == kind && spec.in_all) want(kind, spec.name);
      }
    } else if (is_counter_name(kind, name)) {
      want(kind, name);
    } else {
      notices_.push_back(unknown_counter(kind, name));
    }
  }
}

void CounterOptions::add_roofline() {
  unused_choice_ = {};
  const auto want_part = [this](const trace::counters::RooflinePart& part) {
    want(CounterKind::roofline, part.amount);
    want(CounterKind::roofline, part.efficiency);
  };
  std::ranges::for_each(trace::counters::kRooflineArithmetic, want_part);
  want_part(trace::counters::kRooflineMemory);
}

void CounterOptions::add_query(CounterKind kind) {
  unused_choice_ = {};
  queries_.push_back({kind, chosen_.devices});
}

void CounterOptions::want(CounterKind kind, std::string_view name) {
  if (request_.empty() || request_.back().devices != chosen_.devices ||
      request_.back().kernels != chosen_.kernels) {
    request_.push_back(chosen_);
  }
  const trace::counters::Wanted wanted{kind, std::string(name)};
  std::vector<trace::counters::Wanted>& counters = request_.back().counters;
  if (std::ranges::count(counters, wanted) == 0) counters.push_back(wanted);
}

std::vector<analysis::Warning> CounterOptions::notices() const {
  std::vector<analysis::Warning> notices = notices_;
  if (!unused_choice_.empty()) {
    notices.push_back(
        {"option_ignored",
         fmt::format(
             "{} chooses only for a --metrics, --events or --roofline that comes after it. {}",
             unused_choice_,
             unused_choice_ == "--devices" ? "To choose GPUs, set CUDA_VISIBLE_DEVICES."
                                           : "To trim the other tables, use --filter."),
         false});
  }
  return notices;
}

}  // namespace gprof_lite::launcher
