#include "launcher/collect/window_filter.h"

#include <gtest/gtest.h>

#include <set>

namespace gprof_lite::launcher {
namespace {

using Times = std::multiset<trace::Nanoseconds>;

struct Windows : testing::Test {
  void open(trace::Nanoseconds time) { filter.add(trace::Window{time, 1}); }
  void close(trace::Nanoseconds time) { filter.add(trace::Window{time, 0}); }
  void events(const Times& times) {
    for (const trace::Nanoseconds time : times) filter.add(trace::UnifiedMemory{.time = {time, 0}});
  }

  Times kept;
  WindowFilter filter{[this](const trace::UnifiedMemory& event) { kept.insert(event.time.start); }};
};

TEST_F(Windows, KeepWhatStartsInsideThemHoweverLateItArrives) {
  open(10);
  close(20);
  open(30);
  close(40);
  open(50);
  events({5, 10, 15, 25, 35, 45, 55});
  EXPECT_EQ(kept, (Times{10, 15, 35, 55}));
}

TEST_F(Windows, KeepWhatArrivesBeforeTheirOpening) {
  events({5, 15});
  open(10);
  EXPECT_EQ(kept, (Times{15}));
}

TEST_F(Windows, LastUntilTheirWorkEndsWhicheverRecordComesFirst) {
  open(10);
  close(20);
  events({25, 45});
  filter.note_gpu_work({22, 40});
  events({35, 41});
  EXPECT_EQ(kept, (Times{25, 35}));
}

TEST_F(Windows, LastUntilTheirWorkEndsEvenIfLaterOnesOpenedAndClosed) {
  open(10);
  close(20);
  open(30);
  close(40);
  events({25, 45});
  filter.note_gpu_work({15, 60});
  events({55, 65});
  EXPECT_EQ(kept, (Times{25, 45, 55}));
}

TEST_F(Windows, ReportLossWhenAnEventBelongsToAnEvictedOne) {
  for (trace::Nanoseconds window = 1; window <= WindowFilter::kMaxWindows + 1; ++window) {
    open(10 * window);
    close((10 * window) + 5);
  }
  events({22});
  EXPECT_FALSE(filter.may_have_lost_events());
  events({12});
  EXPECT_TRUE(filter.may_have_lost_events());
}

TEST_F(Windows, HoldOnlyTheLatestUndecidedEvents) {
  open(1);
  close(2);
  for (trace::Nanoseconds time = 10; time < 15 + WindowFilter::kMaxHeldEvents; ++time) {
    events({time});
  }
  filter.note_gpu_work({1, 1'000'000});
  EXPECT_EQ(kept.size(), WindowFilter::kMaxHeldEvents);
  EXPECT_EQ(*kept.begin(), 15U);
  EXPECT_TRUE(filter.may_have_lost_events());
}

}  // namespace
}  // namespace gprof_lite::launcher
