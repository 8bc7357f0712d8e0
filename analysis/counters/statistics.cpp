#include "analysis/counters/statistics.h"

#include <algorithm>

#include "analysis/counters/warnings.h"
#include "analysis/names.h"

namespace gprof_lite::analysis::counters {

void Statistics::add(const trace::CounterValue& value) {
  if (!counters_.contains(value.counter)) return;
  Kernel& kernel = kernels_.try_emplace({value.queue.device, value.kernel}, Kernel{kernels_.size()})
                       .first->second;
  Values& values = kernel.values[value.counter];
  if (value.reason == trace::kNoName) return values.add(value.value, value.duration);
  kernel.reasons[value.counter] = value.reason;
  Gap& gap = without_value_[value.reason];
  gap.kernels.insert(value.kernel);
  gap.counters.insert(value.counter);
}

void Statistics::add(const trace::Uncounted& launches) {
  Gap& gap = uncounted_[{launches.kind, launches.detail}];
  gap.launches = saturating_add(gap.launches, launches.count);
  gap.kernels.insert(launches.kernel);
}

void Statistics::fill(ProcessReport& process, const TextOf& text) const {
  if (counters_.empty()) return;
  fill_rows(process.counters.emplace(report(text)), process.kernels, text);
  fill_warnings(process, text);
}

Report Statistics::report(const TextOf& text) const {
  auto infos = std::make_shared<Infos>();
  for (const auto& [id, counter] : counters_) {
    (*infos)[id] = {text(counter.name), text(counter.label), text(counter.dimension), counter.kind,
                    counter.unit};
  }
  std::vector<const decltype(kernels_)::value_type*> in_order(kernels_.size());
  for (const auto& entry : kernels_) in_order[entry.second.order] = &entry;
  Report report{infos};
  for (const auto* entry : in_order) {
    const auto& [device, symbol] = entry->first;
    KernelCounters& kernel = report.devices[device].emplace_back(
        KernelCounters{infos, kernel_name(text(symbol), true), text(symbol), entry->second.values});
    for (const auto& [id, reason] : entry->second.reasons) kernel.values[id].reason = text(reason);
  }
  return report;
}

void Statistics::fill_rows(const Report& report, std::vector<Row>& rows, const TextOf& text) const {
  std::map<std::string_view, KernelCounters> by_symbol;
  for (const auto& [device, kernels] : report.devices) {
    for (const KernelCounters& kernel : kernels) {
      KernelCounters& total = by_symbol[kernel.mangled_name];
      for (const auto& [id, values] : kernel.values) total.values[id].merge(values);
    }
  }
  for (const auto& [cause, gap] : uncounted_) {
    const std::string why = why_skipped(cause.first, text(cause.second));
    for (const trace::NameId symbol : gap.kernels) by_symbol[text(symbol)].why_uncounted = why;
  }
  for (Row& row : rows) {
    auto kernel = std::make_shared<KernelCounters>(by_symbol[row.mangled_name]);
    kernel->infos = report.infos;
    if (kernel->why_uncounted.empty()) kernel->why_uncounted = "no launch of it was chosen for it";
    row.counters = std::move(kernel);
  }
}

void Statistics::fill_warnings(ProcessReport& process, const TextOf& text) const {
  const auto kernels_of = [&text](const Gap& gap) {
    Names names;
    for (const trace::NameId symbol : gap.kernels) names.insert(kernel_name(text(symbol), true));
    return names;
  };
  for (const auto& [cause, gap] : uncounted_) {
    process.warnings.push_back(
        skipped(cause.first, text(cause.second), gap.launches, kernels_of(gap)));
  }
  for (const auto& [reason, gap] : without_value_) {
    Names names;
    for (const std::uint32_t id : gap.counters) names.insert(text(counters_.at(id).name));
    process.warnings.push_back(without_value(names, kernels_of(gap), text(reason)));
  }
  if (!uncounted_.empty() || process.kernels.empty()) return;
  Names unread;
  for (const auto& [id, counter] : counters_) {
    const auto has_it = [&id = id](const auto& kernel) {
      return kernel.second.values.contains(id);
    };
    if (std::ranges::none_of(kernels_, has_it)) unread.insert(text(counter.name));
  }
  if (!unread.empty()) {
    process.warnings.push_back(kernels_.empty() ? nothing_chosen() : never_chosen(unread));
  }
}

}  // namespace gprof_lite::analysis::counters
