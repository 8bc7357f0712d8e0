#include <gtest/gtest.h>

#include <string>

#include "injector/collectors/context.h"

namespace gprof_lite::injector {
namespace {

// Writes down each call that it gets, after its own name.
struct LoggingCollector final : Collector {
  LoggingCollector(std::string own_name, std::string& shared)
      : name(std::move(own_name)), calls(shared) {}

  void start() override { calls += name + ".start "; }
  void open_window() override { calls += name + ".open "; }
  void close_window() noexcept override { calls += name + ".close "; }
  void on_driver_ready() override { calls += name + ".ready "; }
  void poll(EventQueue& /*events*/) override { calls += name + ".poll "; }
  void flush(const FlushRequest& request) override {
    calls += name + (request.last ? ".last " : ".flush ");
  }
  void stop() override { calls += name + ".stop "; }

  std::string name;
  std::string& calls;
};

struct CollectorListTest : testing::Test {
  CollectorListTest() {
    list.add(&first);
    list.add(&second);
  }

  std::string calls;
  LoggingCollector first{"a", calls};
  LoggingCollector second{"b", calls};
  CollectorList list;
};

TEST_F(CollectorListTest, AnEarlierCollectorsWindowEnclosesALaterOnes) {
  list.open_window();
  list.close_window();
  EXPECT_EQ(calls, "a.open b.open b.close a.close ");
}

TEST_F(CollectorListTest, FlushesFromTheLastAndStopsFromTheFirst) {
  list.flush({.last = false});
  list.flush({.last = true});
  list.stop();
  EXPECT_EQ(calls, "b.flush a.flush b.last a.last a.stop b.stop ");
}

TEST_F(CollectorListTest, StartsAndPollsFromTheFirst) {
  EventQueue events(1);
  list.start();
  list.on_driver_ready();
  list.poll(events);
  EXPECT_EQ(calls, "a.start b.start a.ready b.ready a.poll b.poll ");
}

TEST(CallHandlers, RunsOnlyThoseOfThePhaseAndRoleAndTheLatestFirst) {
  std::string calls;
  const auto logging = [&](char name) {
    return [&calls, name](const DriverCall&) { calls += name; };
  };
  CallHandlers handlers;
  handlers.add(CallPhase::entry, {ApiRole::launches_kernel, ApiRole::launches_graph}, logging('a'));
  handlers.add(CallPhase::entry, {ApiRole::launches_kernel}, logging('b'));
  handlers.add(CallPhase::own_call, {ApiRole::subscription_check}, logging('c'));
  const auto run = [&](CallPhase phase, ApiRole role) {
    calls.clear();
    handlers.run(phase, {role, CUpti_CallbackData{}, true});
    EXPECT_EQ((handlers.phases(role) & CallHandlers::bit(phase)) == 0, calls.empty());
    return calls;
  };
  EXPECT_EQ(run(CallPhase::entry, ApiRole::launches_kernel), "ba");
  EXPECT_EQ(run(CallPhase::entry, ApiRole::launches_graph), "a");
  EXPECT_EQ(run(CallPhase::own_call, ApiRole::subscription_check), "c");
  EXPECT_EQ(run(CallPhase::exit, ApiRole::launches_kernel), "");
  EXPECT_EQ(run(CallPhase::entry, ApiRole::unloads_code), "");
}

}  // namespace
}  // namespace gprof_lite::injector
