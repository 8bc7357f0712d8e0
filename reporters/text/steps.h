#pragma once

#include <string>

#include "analysis/advice/advice.h"
#include "analysis/steps/steps.h"
#include "reporters/print.h"

namespace gprof_lite::reporters::text {

std::string steps_sentence(const steps::Steps& found);
std::string step_parts(const steps::Steps& found);
// Empty without kernels.
std::string kernel_kinds(const steps::Steps& found);
std::string slow_step(const steps::SlowStep& step);
// Its share of the kernels' time, its time in a step and its name.
std::string hot_kernel(const steps::Steps& found, const steps::HotKernel& kernel);
// Its title, saving and rule.
std::string saving_text(const advice::Finding& finding, const ProcessReport& process);

}  // namespace gprof_lite::reporters::text
