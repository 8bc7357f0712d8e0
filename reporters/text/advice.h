#pragma once

#include "analysis/advice/advice.h"
#include "reporters/text/messages.h"

namespace gprof_lite::reporters::text {

void print_advice(const advice::Advice& advice, Subject subject, const Style& style,
                  const Write& write);

}  // namespace gprof_lite::reporters::text
