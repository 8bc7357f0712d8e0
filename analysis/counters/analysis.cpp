// Adds up hardware counters by device and kernel, for the sections of metrics, events and the
// roofline.
#include "analysis/analysis.h"

#include <algorithm>

#include "analysis/counters/counter_section.h"
#include "analysis/counters/roofline.h"
#include "analysis/counters/warnings.h"
#include "analysis/names.h"
#include "trace/counters/table.h"

namespace gprof_lite::analysis::counters {
namespace {

using trace::CounterKind;

class CounterAnalysis final : public Analysis {
 public:
  [[nodiscard]] bool takes_kernels_and_calls() const override { return false; }
  using Analysis::add;
  void add(const trace::Counter& counter) override { counters_[counter.id] = counter; }

  void add(const trace::CounterValue& value) override {
    if (!counters_.contains(value.counter)) return;
    const auto [index, is_new] =
        kernel_index_.try_emplace({value.queue.device, value.kernel}, kernels_.size());
    if (is_new) kernels_.push_back({value.queue.device, value.kernel});
    Counted& counted = kernels_[index->second].counters[value.counter];
    if (value.reason == trace::kNoName) return counted.values.add(value.value, value.duration);
    counted.reason = value.reason;
    Missing& missing = without_value_[value.reason];
    missing.kernels.insert(value.kernel);
    missing.counters.insert(value.counter);
  }

  void add(const trace::Uncounted& launches) override {
    Missing& missing = uncounted_[{launches.kind, launches.detail}];
    missing.launches = saturating_add(missing.launches, launches.count);
    missing.kernels.insert(launches.kernel);
  }

  void report(const NameTable& names, ProcessReport& process) const override {
    if (counters_.empty()) return;
    Texts texts;
    for (const Kernel& kernel : kernels_) {
      texts.scopes.push_back({kernel.device, kernel_scope(names.text(kernel.symbol))});
    }
    for (const auto& [reason, missing] : without_value_) {
      texts.reasons[reason] = std::make_shared<std::string>(names.text(reason));
    }
    for (const auto& [cause, missing] : uncounted_) {
      const Reason why =
          std::make_shared<std::string>(why_skipped(cause.first, names.text(cause.second)));
      for (const trace::NameId symbol : missing.kernels)
        texts.why_uncounted[names.text(symbol)] = why;
    }
    for (const CounterKind kind : {CounterKind::metric, CounterKind::event}) {
      if (asked_for(kind))
        process.sections.push_back(counter_section(kind, names, texts, !process.run));
    }
    process.sections.push_back(roofline_section(names, texts, process));
    add_warnings(names, process);
  }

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
  struct Missing {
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

  std::shared_ptr<Section> counter_section(CounterKind kind, const NameTable& names, Texts& texts,
                                           bool from_nvprof) const {
    const auto section = std::make_shared<CounterSection>(kind);
    std::map<std::uint32_t, std::shared_ptr<const Info>> infos;
    for (const auto& [id, counter] : counters_) {
      if (counter.kind != kind) continue;
      infos[id] =
          std::make_shared<Info>(Info{names.text(counter.name), names.text(counter.label),
                                      names.text(counter.dimension), counter.unit, from_nvprof});
      section->add_counter(infos[id]);
    }
    for (std::size_t index = 0; index < kernels_.size(); ++index) {
      for (const auto& [id, counted] : kernels_[index].counters) {
        if (!infos.contains(id)) continue;
        section->add({infos[id], counted.values, texts.reasons[counted.reason]},
                     texts.scopes[index]);
      }
    }
    for (const auto& [symbol, why] : texts.why_uncounted) section->explain_uncounted(symbol, why);
    return section;
  }

  // A roofline that was asked for has a row for every kernel. Otherwise it has those whose metrics
  // happen to include its inputs.
  std::shared_ptr<Section> roofline_section(const NameTable& names, Texts& texts,
                                            const ProcessReport& process) const {
    const bool asked = asked_for(CounterKind::roofline);
    const auto section = make_roofline_section(!asked);
    std::set<std::string_view> counted_symbols;
    for (std::size_t index = 0; index < kernels_.size(); ++index) {
      RooflineRow row;
      for (const bool for_roofline : {false, true}) {
        for (const auto& [id, counted] : kernels_[index].counters) {
          const trace::Counter& counter = counters_.at(id);
          if ((counter.kind == CounterKind::roofline) != for_roofline) continue;
          row.add_input(names.text(counter.name), counted.values);
          if (for_roofline && counted.values.launches == 0 && !row.reason)
            row.reason = texts.reasons[counted.reason];
        }
      }
      counted_symbols.insert(texts.scopes[index].kernel->symbol);
      if (asked || !row.is_placeholder()) section->add(std::move(row), texts.scopes[index]);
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

  void add_warnings(const NameTable& table, ProcessReport& process) const {
    const auto kernels_of = [&table](const Missing& missing) {
      Names names;
      for (const trace::NameId symbol : missing.kernels)
        names.insert(kernel_name(table.text(symbol), true));
      return names;
    };
    for (const auto& [cause, missing] : uncounted_) {
      process.warnings.push_back(
          skipped(cause.first, table.text(cause.second), missing.launches, kernels_of(missing)));
    }
    for (const auto& [reason, missing] : without_value_) {
      Names names;
      for (const std::uint32_t id : missing.counters)
        names.insert(table.text(counters_.at(id).name));
      process.warnings.push_back(without_value(names, kernels_of(missing), table.text(reason)));
      const std::string memory(trace::counters::kRooflineMemory.amount);
      if (asked_for(CounterKind::roofline) && names.contains(memory) &&
          table.text(reason) == trace::counters::kNotOnChip) {
        process.warnings.push_back(no_memory_counters());
      }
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

  std::map<std::uint32_t, trace::Counter>
      counters_;                 // by id, which is their order on the command line
  std::vector<Kernel> kernels_;  // in the order of their first launch
  std::map<std::pair<std::uint32_t, trace::NameId>, std::size_t>
      kernel_index_;                                // by device and symbol
  std::map<trace::NameId, Missing> without_value_;  // by reason
  std::map<std::pair<trace::SkipKind, trace::NameId>, Missing> uncounted_;
};

}  // namespace

// Whether a profile has counters shows only in its events, so this is always made.
std::unique_ptr<Analysis> make_analysis(const Request& /*request*/) {
  return std::make_unique<CounterAnalysis>();
}

}  // namespace gprof_lite::analysis::counters
