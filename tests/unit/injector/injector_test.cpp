#include <gtest/gtest.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <random>
#include <thread>

#include "base/descriptor.h"
#include "injector/block_pool.h"
#include "injector/launch_ledger.h"
#include "injector/outbox.h"
#include "injector/thread_log.h"

namespace gprof_lite::injector {
namespace {

constexpr ThreadLog::Kind kCall = ThreadLog::Kind::call;

TEST(BlockPool, RunsOutAndThenRecyclesZeroed) {
  BlockPool pool(8192, 2);
  std::byte* first = pool.take();
  EXPECT_NE(pool.take(), nullptr);
  EXPECT_EQ(pool.take(), nullptr);
  first[8191] = std::byte{1};
  pool.give_back(first);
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
        pool.give_back(block);
      }
    });
  }
  threads.clear();
  EXPECT_EQ(clashes, 0);
}

TEST(LaunchLedger, CountsExactlyTheLaunchesWithoutAKernelInAnyOrder) {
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
    LaunchLedger ledger;
    for (const auto& [id, is_launch] : events) {
      is_launch ? ledger.expect(id) : ledger.note_kernel(id, {1, 2});
    }
    EXPECT_EQ(ledger.settle().value_or(trace::Problem{}).count, missing);
    EXPECT_FALSE(ledger.settle());
  }
}

TEST(LaunchLedger, KeepsCountPastItsLimit) {
  constexpr trace::CorrelationId kLaunches = LaunchLedger::kMaxAwaited + 100;
  LaunchLedger ledger;
  for (trace::CorrelationId id = 1; id <= kLaunches; ++id) ledger.expect(id);
  for (trace::CorrelationId id = 4; id <= kLaunches; ++id) ledger.note_kernel(id, {1, 2});
  EXPECT_EQ(ledger.settle().value_or(trace::Problem{}).count, 3U);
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

struct OutboxTest : testing::Test {
  LauncherSocket connect() {
    std::array<int, 2> ends{};
    EXPECT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), 0);
    launcher = Descriptor(ends[0]);
    ours = Descriptor(ends[1]);
    return LauncherSocket(ours.get());
  }
  Descriptor launcher;
  Descriptor ours;
};

TEST_F(OutboxTest, ANewNameAtAnOldAddressIsANewName) {
  Outbox outbox(connect());
  std::string name = "first";
  const trace::NameId first = outbox.intern_pointer(name.c_str());
  name[0] = 'F';
  EXPECT_NE(outbox.intern_pointer(name.c_str()), first);
  EXPECT_EQ(outbox.intern_pointer("first"), first);
}

TEST_F(OutboxTest, DropsBulkEventsWhenFullButNeverNames) {
  Outbox outbox(connect(), 100);
  outbox.add(trace::Kernel{});
  outbox.add(trace::Kernel{.name = outbox.intern("kept")});
  EXPECT_EQ(outbox.take_dropped(), 1U);
  ASSERT_TRUE(outbox.send({}));
  std::string bytes(1000, '\0');
  bytes.resize(static_cast<std::size_t>(read(launcher.get(), bytes.data(), bytes.size())));
  EXPECT_TRUE(bytes.ends_with("kept"));
}

TEST_F(OutboxTest, SurvivesTheLaunchersDeath) {
  Outbox outbox(connect());
  launcher.close();
  outbox.add(trace::Kernel{});
  EXPECT_TRUE(outbox.send({}));
}

TEST_F(OutboxTest, LeavesAloneADescriptorThatTheProgramHasReused) {
  Outbox outbox(connect());
  std::array<int, 2> ends{};
  ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()), 0);
  const Descriptor programs(ends[0]);
  const Descriptor peer(ends[1]);
  dup2(programs.get(), ours.get());
  EXPECT_TRUE(outbox.send({}));
  outbox.socket().close();
  EXPECT_EQ(write(ours.get(), "x", 1), 1);
  std::array<char, 100> received{};
  EXPECT_EQ(read(peer.get(), received.data(), received.size()), 1);
}

}  // namespace
}  // namespace gprof_lite::injector
