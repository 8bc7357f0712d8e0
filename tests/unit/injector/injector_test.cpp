#include <gtest/gtest.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <random>
#include <thread>
#include <utility>

#include "base/descriptor.h"
#include "injector/collectors/activity/launch_matcher.h"
#include "injector/transport/block_pool.h"
#include "injector/transport/command_reader.h"
#include "injector/transport/event_queue.h"
#include "injector/transport/thread_log.h"
#include "trace/queue/reader.h"

namespace gprof_lite::injector {
namespace {

constexpr ThreadLog::Kind kCall = ThreadLog::Kind::call;

TEST(BlockPool, RunsOutAndThenRecyclesZeroed) {
  BlockPool pool(8192, 2);
  std::byte* first = pool.take();
  EXPECT_NE(pool.take(), nullptr);
  EXPECT_EQ(pool.take(), nullptr);
  first[8191] = std::byte{1};
  pool.release(first);
  ASSERT_EQ(pool.take(), first);
  EXPECT_EQ(std::count(first, first + 8192, std::byte{0}), 8192);
}

TEST(BlockPool, NeverGivesOneBlockToTwoThreads) {
  BlockPool pool(4096, 3);
  std::atomic<int> clashes = 0;
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int turn = 0; turn < 50'000; ++turn) {
        std::byte* block = pool.take();
        if (block == nullptr) continue;
        if (std::exchange(*block, std::byte{1}) != std::byte{0}) ++clashes;
        pool.release(block);
      }
    });
  }
  threads.clear();
  EXPECT_EQ(clashes, 0);
}

TEST(LaunchMatcher, CountsExactlyTheLaunchesWithoutAKernelInAnyOrder) {
  for (unsigned seed = 0; seed < 50; ++seed) {
    std::mt19937 random(seed);
    std::vector<std::pair<trace::CorrelationId, bool>> events;  // true for a launch
    std::uint64_t missing = 0;
    for (trace::CorrelationId id = 1; id < 500; ++id) {
      const bool launched = random() % 4 != 0;
      const auto kernels = random() % 3;  // several, as in a graph
      if (launched) events.emplace_back(id, true);
      events.insert(events.end(), kernels, {id, false});
      missing += launched && kernels == 0 ? 1 : 0;
    }
    std::ranges::shuffle(events, random);
    LaunchMatcher matcher;
    for (const auto& [id, is_launch] : events) {
      is_launch ? matcher.expect(id) : matcher.add_kernel(id, {1, 2});
    }
    EXPECT_EQ(matcher.take_missing().value_or(trace::Problem{}).count, missing);
    EXPECT_FALSE(matcher.take_missing());
  }
}

TEST(LaunchMatcher, KeepsCountPastItsLimit) {
  constexpr trace::CorrelationId kLaunches = LaunchMatcher::kMaxPending + 100;
  LaunchMatcher matcher;
  for (trace::CorrelationId id = 1; id <= kLaunches; ++id) matcher.expect(id);
  for (trace::CorrelationId id = 4; id <= kLaunches; ++id) matcher.add_kernel(id, {1, 2});
  EXPECT_EQ(matcher.take_missing().value_or(trace::Problem{}).count, 3U);
}

TEST(ThreadLog, DeliversEachThreadsCallsOnceAndInOrder) {
  constexpr std::uint32_t kCalls = 50'000;
  ThreadLog log;
  std::array<std::uint32_t, 4> next{};
  std::atomic<std::size_t> finished = 0;
  std::vector<std::jthread> threads;
  threads.reserve(next.size());
  for (std::uint32_t thread = 0; thread < next.size(); ++thread) {
    threads.emplace_back([&, thread] {
      for (std::uint32_t call = 0; call < kCalls; ++call) {
        log.append(kCall, trace::ApiCall{.thread = thread, .correlation = call});
      }
      ++finished;
    });
  }
  for (bool last = false; !last;) {
    last = finished == next.size();
    log.drain([&](const ThreadLog::Record& record) {
      const auto call = record.as<trace::ApiCall>();
      ASSERT_EQ(call.correlation, next[call.thread]++);
    });
  }
  EXPECT_EQ(std::ranges::count(next, kCalls), 4);
  EXPECT_EQ(log.take_dropped(), 0U);
}

TEST(ThreadLog, CountsWhatDoesNotFitAndRecovers) {
  ThreadLog log(2);
  std::uint64_t delivered = 0;
  const auto drain = [&] { log.drain([&](const ThreadLog::Record&) { ++delivered; }); };
  for (int call = 0; call < 5000; ++call) log.append(kCall, trace::ApiCall{});
  drain();
  const std::uint64_t dropped = log.take_dropped();
  EXPECT_GT(dropped, 0U);
  log.append(kCall, trace::ApiCall{});
  drain();
  EXPECT_EQ(delivered + dropped, 5001U);
}

TEST(ThreadLog, AThreadThatEndsGivesItsPageBack) {
  ThreadLog log(1);
  int delivered = 0;
  for (int life = 0; life < 10; ++life) {
    std::thread([&] { log.append(kCall, trace::ApiCall{}); }).join();
    log.drain([&](const ThreadLog::Record&) { ++delivered; });
  }
  EXPECT_EQ(delivered, 10);
}

TEST(ThreadLog, CarriesTextAndCutsOnlyWhatCannotFitInAPage) {
  ThreadLog log;
  const std::vector<std::size_t> sizes = {0, 10'000, 7, 10'000, ThreadLog::kMaxTextBytes + 5};
  for (const std::size_t size : sizes)
    log.append(ThreadLog::Kind::marker, size, std::string(size, 't'));
  std::vector<std::size_t> seen;
  log.drain([&](const ThreadLog::Record& record) {
    seen.push_back(record.as<std::size_t>());
    EXPECT_EQ(record.text, std::string(std::min(seen.back(), ThreadLog::kMaxTextBytes), 't'));
  });
  EXPECT_EQ(seen, sizes);
}

struct EventQueueTest : testing::Test {
  EventQueueTest() {
    std::array<int, 2> ends{};
    EXPECT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), 0);
    events.shared().hand_over(Descriptor(ends[0]));
    launcher = trace::queue::Reader::receive(Descriptor(ends[1]));
    events.send();
  }
  std::string read_all() const {
    std::string text;
    while (launcher->read_some([&](trace::Bytes bytes) {
      text.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    })) {
    }
    return text;
  }
  void end_launcher() const {
    std::thread([this] { const auto lifeline = launcher->hold_open(); }).join();
  }

  EventQueue events{50};
  std::unique_ptr<trace::queue::Reader> launcher;
};

TEST_F(EventQueueTest, ANewNameAtAnOldAddressIsANewName) {
  std::string name = "first";
  const trace::NameId first = events.intern_pointer(name.c_str());
  name[0] = 'F';
  EXPECT_NE(events.intern_pointer(name.c_str()), first);
  EXPECT_EQ(events.intern_pointer("first"), first);
}

TEST_F(EventQueueTest, DropsBulkEventsWhenFullButNeverNamesAndRecovers) {
  events.add(trace::Kernel{});
  events.add(trace::Kernel{.name = events.intern("kept")});
  EXPECT_EQ(events.take_dropped(), 1U);
  ASSERT_TRUE(events.send());
  EXPECT_TRUE(events.is_full());
  EXPECT_TRUE(read_all().ends_with("kept"));
  events.send();
  EXPECT_FALSE(events.is_full());
}

struct CommandReaderTest : EventQueueTest {
  void send(std::string_view bytes) {
    for (const char byte : bytes) launcher->send(trace::Command{byte});
  }
  void poll() { reader.poll(events.shared()); }

  std::string handled;
  CommandReader reader{{{trace::Command::finish, [this] { handled += 'F'; }},
                        {trace::Command{'a'}, [this] { handled += 'a'; }},
                        {trace::Command{'b'}, [this] { handled += 'b'; }}}};
};

TEST_F(CommandReaderTest, HandlesAllThatHasArrivedInOrderAndIgnoresUnknownCommands) {
  poll();
  EXPECT_EQ(handled, "");
  send("b?a!b");
  poll();
  EXPECT_EQ(handled, "bab");
  send("a");
  poll();
  EXPECT_EQ(handled, "baba");
}

TEST_F(CommandReaderTest, HandlesNothingAfterFinish) {
  send("?FaF");
  end_launcher();
  poll();
  poll();
  EXPECT_EQ(handled, "F");
}

TEST_F(CommandReaderTest, TakesTheLaunchersExitForFinishAndThenDiscardsEvents) {
  send("ab");
  end_launcher();
  poll();
  poll();
  EXPECT_EQ(handled, "abF");
  const std::uint64_t unread = launcher->unread();
  events.add(trace::Kernel{});
  EXPECT_TRUE(events.send());
  EXPECT_EQ(launcher->unread(), unread);
}

}  // namespace
}  // namespace gprof_lite::injector
