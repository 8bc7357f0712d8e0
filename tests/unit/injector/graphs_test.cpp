#include <gtest/gtest.h>

#include "injector/collectors/activity/graphs/launches.h"
#include "injector/collectors/activity/graphs/node_names.h"

namespace gprof_lite::injector::graphs {
namespace {

NodeNames after_unloading_old(Kernels kernels) {
  NodeNames names;
  names.on_unload({"old"});
  names.on_instantiate(1, std::move(kernels));
  return names;
}

TEST(NodeNames, ANodeHasTheDriversNameWhateverItsRecordSays) {
  NodeNames names = after_unloading_old({{{10, "a"}, {11, "b"}}});
  EXPECT_EQ(names.name_of(1, 10, "old"), "a");
  EXPECT_EQ(names.name_of(2, 10, "old"), "old");
  names.on_update(1, {{{20, "a"}, {21, "b"}}});
  names.on_destroy(1);
  EXPECT_EQ(names.name_of(1, 11, "old"), "b");
}

TEST(NodeNames, ANestedKernelIsRenamedOnlyIfThatIsCertain) {
  NodeNames names = after_unloading_old({{{10, "a"}}, {"inner"}});
  EXPECT_EQ(names.name_of(1, 99, "old"), "inner");
  EXPECT_EQ(names.name_of(1, 99, "memset32"), "memset32");
  names.on_node_update(1, {{{0, "other"}}}, true);
  EXPECT_EQ(names.name_of(1, 99, "old"), std::nullopt);
  EXPECT_EQ(names.name_of(1, 99, "other"), "other");
  EXPECT_EQ(names.name_of(1, 10, "old"), "a");
  EXPECT_EQ(after_unloading_old({{}, {"inner"}, true}).name_of(1, 99, "old"), std::nullopt);
}

TEST(NodeNames, AnUpdateThatSwapsKernelsRenamesNone) {
  NodeNames names = after_unloading_old({{{10, "a"}, {11, "b"}}});
  names.on_update(1, {{{20, "b"}, {21, "a"}}});
  EXPECT_EQ(names.name_of(1, 10, "b"), "b");
  EXPECT_EQ(names.name_of(1, 10, "a"), "a");
  EXPECT_EQ(names.name_of(1, 10, "old"), std::nullopt);
}

TEST(GraphLaunches, WorkWithNoIdGetsALaunchOnlyIfNoOtherIsPossible) {
  for (const bool headed : {true, false}) {
    Launches launches;
    for (const std::uint32_t id : {1U, 2U, 3U}) launches.add({id * 10ULL, id, 7, headed});
    EXPECT_EQ(launches.running(7, 15), 1U);
    EXPECT_EQ(launches.running(8, 15), 0U);
    launches.on_kernel(1, 100);
    EXPECT_EQ(launches.running(7, 150), 0U);  // the second's kernel may have come before it
    launches.on_kernel(2, 200);
    launches.on_kernel(3, 300);
    EXPECT_EQ(launches.running(7, 150), headed ? 1U : 0U);
    EXPECT_EQ(launches.running(7, 250), headed ? 2U : 0U);
    EXPECT_EQ(launches.running(7, 350), 3U);
  }
}

}  // namespace
}  // namespace gprof_lite::injector::graphs
