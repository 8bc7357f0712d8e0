#include "reporters/json/parts.h"

#include "analysis/advice/format.h"

namespace gprof_lite::reporters::json {

void write_steps(JsonWriter& json, const steps::Steps& found, bool limits_report) {
  const auto of_steps = [&found](std::uint64_t figure) {
    return null_unless(found.count != 0, figure);
  };
  json.object([&] {
    json.member("count", found.count);
    json.member("median_ns", of_steps(found.median));
    json.member("p10_ns", of_steps(found.p10));
    json.member("p90_ns", of_steps(found.p90));
    json.member("mean_ns", of_steps(found.per_step(found.total)));
    json.member("trimmed_mean_ns", of_steps(found.trimmed_mean));
    json.member("cycle", of_steps(found.cycle));
    json.member("kernel_ns", of_steps(found.per_step(found.kernels)));
    json.member("copy_ns", of_steps(found.per_step(found.copies)));
    json.member("idle_ns", of_steps(found.per_step(found.idle())));
    json.member("operations", of_steps(found.operations));
    json.member("warm_up_count", of_steps(found.warm_up));
    json.member("slow_count", found.slow_count);
    json.key("slow").objects(found.slow, [&](const steps::SlowStep& step) {
      json.member("number", step.number);
      json.member("duration_ns", step.time.duration());
      json.member("set_aside", step.is_one_off);
      json.member("difference", step.difference);
    });
    json.key("kernel_ns_by_kind").object([&] {
      for (std::size_t kind = 0; kind < found.by_kind.size(); ++kind)
        json.member(steps::kKernelKinds[kind], found.per_step(found.by_kind[kind]));
    });
    json.key("hottest_kernels").objects(found.hottest, [&](const steps::HotKernel& kernel) {
      json.member("name", kernel_name(kernel.symbol, true));
      json.member("short_name", advice::short_kernel_name(kernel.symbol));
      json.member("time_ns", found.per_step(kernel.time));
    });
    json.member("limits_report", limits_report);
  });
}

}  // namespace gprof_lite::reporters::json
