// Adds up hardware counters by device and kernel, for the sections of metrics, events and the
// roofline.
#include "analysis/analysis.h"

#include <algorithm>

#include "analysis/counters/counter_section.h"
#include "analysis/counters/roofline.h"
#include "analysis/counters/warnings.h"
#include "analysis/names.h"

namespace gprof_lite::analysis::counters {
namespace {

using trace::CounterKind;

class CounterAnalysis final : public Analysis {
 public:
  using Analysis::add;
  void add(const trace::Counter& counter) override { counters_[counter.id] = counter; }
  void add(const trace::CounterValue& value) override;
  void add(const trace::Uncounted& launches) override;
  void report(const NameTable& names, ProcessReport& process) const override;

 private:
  struct Counted {
    Values values;
    trace::NameId reason = trace::kNoName;  // of the last launch that had no value
  };
  struct Kernel {
    std::uint32_t device;
    trace::NameId symbol;
    std::map<std::uint32_t, Counted> counters;
  };
  // The launches, kernels and counters that lack values for one cause.
  struct Gap {
    std::uint64_t launches = 0;
    std::set<trace::NameId> kernels;
    std::set<std::uint32_t> counters;
  };
  // The texts that rows share, each made once.
  struct Texts {
    std::vector<RowScope> scopes;                 // for each of kernels_
    std::map<trace::NameId, Reason> reasons;      // null for kNoName
    std::map<std::string, Reason> why_uncounted;  // by symbol
  };

  [[nodiscard]] bool asked_for(CounterKind kind) const {
    return std::ranges::any_of(counters_,
                               [kind](const auto& entry) { return entry.second.kind == kind; });
  }
  [[nodiscard]] std::shared_ptr<Section> counter_section(CounterKind kind, const NameTable& names,
                                                         Texts& texts) const;
  [[nodiscard]] std::shared_ptr<Section> roofline_section(const NameTable& names, Texts& texts,
                                                          const ProcessReport& process) const;
  void add_warnings(const NameTable& table, ProcessReport& process) const;

  std::map<std::uint32_t, trace::Counter> counters_;  // by id, which is the order of naming
  std::vector<Kernel> kernels_;                       // as they first ran
  std::map<std::pair<std::uint32_t, trace::NameId>, std::size_t> places_;  // by device and symbol
  std::map<trace::NameId, Gap> without_value_;                             // by reason
  std::map<std::pair<trace::SkipKind, trace::NameId>, Gap> uncounted_;
};

void CounterAnalysis::add(const trace::CounterValue& value) {
  if (!counters_.contains(value.counter)) return;
  const auto [place, is_new] =
      places_.try_emplace({value.queue.device, value.kernel}, kernels_.size());
  if (is_new) kernels_.push_back({value.queue.device, value.kernel});
  Counted& counted = kernels_[place->second].counters[value.counter];
  if (value.reason == trace::kNoName) return counted.values.add(value.value, value.duration);
  counted.reason = value.reason;
  Gap& gap = without_value_[value.reason];
  gap.kernels.insert(value.kernel);
  gap.counters.insert(value.counter);
}

void CounterAnalysis::add(const trace::Uncounted& launches) {
  Gap& gap = uncounted_[{launches.kind, launches.detail}];
  gap.launches = saturating_add(gap.launches, launches.count);
  gap.kernels.insert(launches.kernel);
}

void CounterAnalysis::report(const NameTable& names, ProcessReport& process) const {
  if (counters_.empty()) return;
  Texts texts;
  for (const Kernel& kernel : kernels_) {
    texts.scopes.push_back({kernel.device, kernel_scope(names.text(kernel.symbol))});
  }
  for (const auto& [reason, gap] : without_value_) {
    texts.reasons[reason] = std::make_shared<std::string>(names.text(reason));
  }
  for (const auto& [cause, gap] : uncounted_) {
    const Reason why =
        std::make_shared<std::string>(why_skipped(cause.first, names.text(cause.second)));
    for (const trace::NameId symbol : gap.kernels) texts.why_uncounted[names.text(symbol)] = why;
  }
  for (const CounterKind kind : {CounterKind::metric, CounterKind::event}) {
    if (asked_for(kind)) process.sections.push_back(counter_section(kind, names, texts));
  }
  process.sections.push_back(roofline_section(names, texts, process));
  add_warnings(names, process);
}

std::shared_ptr<Section> CounterAnalysis::counter_section(CounterKind kind, const NameTable& names,
                                                          Texts& texts) const {
  const auto section = std::make_shared<CounterSection>(kind);
  std::map<std::uint32_t, std::shared_ptr<const Info>> infos;
  for (const auto& [id, counter] : counters_) {
    if (counter.kind != kind) continue;
    infos[id] = std::make_shared<Info>(Info{names.text(counter.name), names.text(counter.label),
                                            names.text(counter.dimension), counter.unit});
    section->add_counter(infos[id]);
  }
  for (std::size_t place = 0; place < kernels_.size(); ++place) {
    for (const auto& [id, counted] : kernels_[place].counters) {
      if (!infos.contains(id)) continue;
      section->add({infos[id], counted.values, texts.reasons[counted.reason]}, texts.scopes[place]);
    }
  }
  for (const auto& [symbol, why] : texts.why_uncounted) section->explain_uncounted(symbol, why);
  return section;
}

// Metrics may be enough for a roofline that was not asked for. One that was has a row for every
// kernel.
std::shared_ptr<Section> CounterAnalysis::roofline_section(const NameTable& names, Texts& texts,
                                                           const ProcessReport& process) const {
  const bool asked = asked_for(CounterKind::roofline);
  const auto section = make_roofline_section(!asked);
  std::set<std::string_view> counted_symbols;
  for (std::size_t place = 0; place < kernels_.size(); ++place) {
    RooflineRow row;
    for (const bool own : {false, true}) {
      for (const auto& [id, counted] : kernels_[place].counters) {
        const trace::Counter& counter = counters_.at(id);
        if ((counter.kind == CounterKind::roofline) != own) continue;
        row.offer(names.text(counter.name), counted.values);
        if (own && counted.values.launches == 0 && !row.reason)
          row.reason = texts.reasons[counted.reason];
      }
    }
    counted_symbols.insert(texts.scopes[place].kernel->symbol);
    if (asked || !row.is_placeholder()) section->add(std::move(row), texts.scopes[place]);
  }
  const Reason not_chosen = std::make_shared<std::string>(kNotChosen);
  for (const Row& kernel : process.kernels) {
    if (!asked || counted_symbols.contains(kernel.mangled_name)) continue;
    const Reason& why =
        texts.why_uncounted.try_emplace(kernel.mangled_name, not_chosen).first->second;
    section->add({.reason = why}, {.kernel = kernel_scope(kernel.mangled_name)});
  }
  return section;
}

void CounterAnalysis::add_warnings(const NameTable& table, ProcessReport& process) const {
  const auto kernels_of = [&table](const Gap& gap) {
    Names names;
    for (const trace::NameId symbol : gap.kernels)
      names.insert(kernel_name(table.text(symbol), true));
    return names;
  };
  for (const auto& [cause, gap] : uncounted_) {
    process.warnings.push_back(
        skipped(cause.first, table.text(cause.second), gap.launches, kernels_of(gap)));
  }
  for (const auto& [reason, gap] : without_value_) {
    Names names;
    for (const std::uint32_t id : gap.counters) names.insert(table.text(counters_.at(id).name));
    process.warnings.push_back(without_value(names, kernels_of(gap), table.text(reason)));
  }
  if (!uncounted_.empty() || process.kernels.empty()) return;
  Names unread;
  for (const auto& [id, counter] : counters_) {
    const auto has_it = [&id = id](const auto& kernel) { return kernel.counters.contains(id); };
    if (std::ranges::none_of(kernels_, has_it)) unread.insert(table.text(counter.name));
  }
  if (!unread.empty()) {
    process.warnings.push_back(kernels_.empty() ? nothing_chosen() : never_chosen(unread));
  }
}

}  // namespace

// Whether a profile has counters shows only in its events, so this is always made.
std::unique_ptr<Analysis> make_analysis(const Request& /*request*/) {
  return std::make_unique<CounterAnalysis>();
}

}  // namespace gprof_lite::analysis::counters
