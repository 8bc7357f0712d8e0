#include "reporters/text/blocks.h"

#include <fmt/format.h>

#include "analysis/advice/format.h"
#include "reporters/text/numbers.h"

namespace gprof_lite::reporters::text {

std::string inferred_line(std::string_view range, const Tables& work, Subject subject,
                          const Style& style) {
  Tally kernels;
  Tally copies;
  for (const Row& row : work.kernels) kernels.merge(row);
  for (const Row& row : work.copies) copies.merge(row);
  if (kernels.operations() + copies.operations() == 0) return "";
  std::string text = fmt::format(
      "      Inferred for \"{}\": {} of GPU time that backward() launched from PyTorch's "
      "autograd thread, in {}",
      range, time_text(saturating_add(kernels.durations.total(), copies.durations.total())),
      counted(kernels.operations(), "kernel"));
  if (copies.operations() > 0) text += " and " + counted(copies.operations(), "copy", "copies");
  if (!work.kernels.empty()) {
    const Row& top = work.kernels.front();
    text += fmt::format(". The most, {}, is in {}", time_text(top.durations.total()),
                        advice::short_name(top.shown_name(style.demangle)));
  }
  return message_line(subject, text + '.');
}

}  // namespace gprof_lite::reporters::text
