#include <gtest/gtest.h>

#include "analysis/attribution/launch_index.h"
#include "reporter_testing.h"

namespace gprof_lite::reporters {
namespace {

TEST(LaunchIndex, FindsTheLastKernelWithEachId) {
  attribution::LaunchIndex index;
  for (const char* text : {"even", "odd", "last"}) index.add(trace::Name{text});
  for (std::uint32_t i = 2000; i > 0; --i) index.add(trace::Kernel{{50, 60}, {}, 3 * i, 1 + i % 2});
  index.add(trace::DetailedKernel{{{70, 80}, {}, 3000, 3}});
  for (std::uint32_t id = 0; id < 6100; ++id) {
    std::string_view expected = id % 2 == 0 ? "even" : "odd";
    if (id == 0 || id % 3 != 0 || id > 6000) expected = "";
    ASSERT_EQ(index.kernel_of(id), id == 3000 ? "last" : expected) << id;
  }
}

}  // namespace
}  // namespace gprof_lite::reporters
