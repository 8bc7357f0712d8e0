#include <gtest/gtest.h>

#include "analysis/advice/gap_stacks.h"
#include "analysis/attribution/origins.h"
#include "analysis/names.h"

namespace gprof_lite::analysis {
namespace {

TEST(BareFunction, DropsTheReturnTypeTheArgumentsAndTheParameters) {
  const std::pair<const char*, const char*> cases[] = {
      {"main", "main"},
      {"app::run(int, char const*)", "app::run"},
      {"void app::run<std::pair<int, int> >(int)", "app::run"},
      {"unsigned long (anonymous namespace)::size()", "(anonymous namespace)::size"},
      {"app::Box<int>::get() const", "app::Box::get"},
      {"app::name[abi:cxx11](int)", "app::name"},
      {"app::Box::operator()(int) const", "app::Box::operator()"},
      {"app::Box::operator<(app::Box const&)", "app::Box::operator<"},
      {"operator new(unsigned long)", "operator new"},
      {"app::operator_table()", "app::operator_table"},
      {"app::f() const::{lambda(int)#1}::operator()(int) const", "app::f::{lambda}::operator()"},
      {"unbalanced<(", "unbalanced<("},
      {"", ""},
  };
  for (const auto& [demangled, bare] : cases) EXPECT_EQ(bare_function(demangled), bare);
}

TEST(GapStacks, GapsBeforeOneStackShareTheirSamples) {
  constexpr trace::StackId kLaunch = 1;
  constexpr trace::StackId kLoader = 2;
  constexpr trace::StackId kLogger = 3;
  constexpr trace::StackId kOtherLaunch = 4;
  constexpr std::uint32_t kThread = 7;
  advice::GapStacks gaps;
  gaps.add_sample(kThread, kLoader, 20, true);
  gaps.add_sample(kThread, kLogger, 10, false);
  gaps.add_sample(kThread + 1, kLogger, 1000, true);
  for (int gap = 0; gap < 3; ++gap) {
    gaps.add_idle(trace::kNoStack, 100);
    gaps.add_idle(kLaunch, 5);
    gaps.close(kLaunch, kThread, false);
  }
  gaps.add_idle(trace::kNoStack, 40);
  gaps.close(kOtherLaunch, kThread, false);
  gaps.add_idle(kLoader, 2);
  gaps.close(kOtherLaunch, kThread, true);
  EXPECT_EQ(gaps.idle(), (advice::StackTimes{
                             {kLaunch, 15}, {kLoader, 200}, {kLogger, 100}, {kOtherLaunch, 42}}));
}

TEST(GapStacks, AThreadWithNoSiteYieldsToThoseThatHaveOne) {
  advice::GapStacks gaps;
  gaps.add_sample(1, 10, 5, false);
  gaps.add_sample(2, 20, 5, true);
  gaps.add_idle(trace::kNoStack, 100);
  gaps.close(30, 1, false);
  EXPECT_EQ(gaps.idle(), (advice::StackTimes{{20, 100}}));
}

class GraphOrigins : public testing::Test {
 protected:
  static constexpr std::uint64_t kNode = std::uint64_t{1} << 32;
  static constexpr std::uint64_t kCopy = std::uint64_t{2} << 32;

  GraphOrigins() {
    for (const char* text : {"capture", "replay", "kernel"}) names.add(trace::Name{text});
    origins.add(trace::Frame{.id = 1, .function = 1, .kind = trace::FrameKind::user});
    origins.add(trace::Frame{.id = 2, .function = 2, .kind = trace::FrameKind::user});
    origins.add(trace::GraphNode{.id = kNode, .stack = 1, .change = trace::NodeChange::created});
    origins.add(trace::ApiCall{.correlation = 9, .stack = 2});
  }

  std::vector<std::string> frames_of_copy() {
    trace::DetailedKernel kernel{};
    kernel.correlation = 9;
    kernel.name = 3;
    kernel.graph = 2;
    kernel.graph_node = kCopy;
    std::vector<std::string> frames;
    for (const trace::StackId frame : tree.path(origins.stack_of(kernel)))
      frames.push_back(tree[frame].place->function);
    return frames;
  }

  NameTable names;
  stacks::Tree tree;
  attribution::Origins origins{tree, names};
};

TEST_F(GraphOrigins, AKernelHasItsCaptureUnderItsReplayUntilTheGraphIsUpdated) {
  origins.add(
      trace::GraphNode{.id = kCopy, .original = kNode, .change = trace::NodeChange::copied});
  EXPECT_EQ(frames_of_copy(), (std::vector<std::string>{"replay", "[captured at]", "capture"}));
  origins.add(trace::GraphNode{.id = kCopy, .change = trace::NodeChange::replaced});
  EXPECT_EQ(frames_of_copy(), std::vector<std::string>{"replay"});
}

TEST_F(GraphOrigins, AnInferredNodeHoldsOnlyForItsKernel) {
  origins.add(trace::GraphNode{
      .id = kCopy, .original = kNode, .kernel = 1, .change = trace::NodeChange::copied});
  EXPECT_EQ(frames_of_copy(), std::vector<std::string>{"replay"});
}

}  // namespace
}  // namespace gprof_lite::analysis
