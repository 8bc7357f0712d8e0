#include <fmt/format.h>

#include <algorithm>

#include "base/buffered_output.h"
#include "base/text.h"
#include "reporters/stacks/export.h"

namespace gprof_lite::reporters::stack_export {
namespace {

std::string folded_frame(const stacks::Place& place) {
  std::string text = printable(
      place.line != 0 ? fmt::format("{} ({})", place.name(), place.position()) : place.name());
  std::ranges::replace(text, ';', ',');
  return text;
}

}  // namespace

// The format allows a stack to come more than once, so none is kept.
void write_folded(const RunReport& run, const stacks::Weight& weight, bool merge,
                  const Write& write) {
  BufferedOutput out(write);
  for (const ProcessReport& process : run.processes) {
    if (!process.stacks) continue;
    std::string root = fmt::format("{}{}]", kFoldedOpening, weight.label);
    if (run.processes.size() > 1 && !merge) {
      root += process.rank ? fmt::format(";[rank {}]", *process.rank)
                           : fmt::format(";[process {}]", process.pid);
    }
    const stacks::Tree& tree = *process.stacks->tree;
    for (const auto& [stack, totals] : process.stacks->by_stack) {
      if (weight.of(totals) == 0) continue;
      out += root;
      for (const trace::StackId frame : tree.path(stack))
        out += ';' + folded_frame(*tree[frame].place);
      out += fmt::format(" {}\n", weight.of(totals));
    }
  }
  out.flush();
}

}  // namespace gprof_lite::reporters::stack_export
