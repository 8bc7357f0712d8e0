#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <random>
#include <thread>

#include "trace/queue/reader.h"
#include "trace/queue/writer.h"

namespace gprof_lite::trace::queue {
namespace {

std::array<Descriptor, 2> socket_pair() {
  std::array<int, 2> ends{};
  EXPECT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), 0);
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

// Until hand_over(), its file is the only one of that name that this process has open.
Descriptor file_of_new_writer() {
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    std::error_code gone;
    if (read_symlink(entry, gone).native().starts_with("/memfd:gprof-lite"))
      return Descriptor(open(entry.path().c_str(), O_RDWR | O_CLOEXEC));
  }
  return {};
}

// Of queues, by both of their ends.
std::size_t mapped_bytes() {
  std::size_t total = 0;
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    if (line.find("/memfd:gprof-lite") == std::string::npos) continue;
    total +=
        std::stoul(line.substr(line.find('-') + 1), nullptr, 16) - std::stoul(line, nullptr, 16);
  }
  return total;
}

struct SharedQueue {
  explicit SharedQueue(std::size_t capacity) : writer(capacity) {
    const auto ends = socket_pair();
    writer.hand_over(ends[0]);
    reader = Reader::receive(ends[1]);
  }

  std::size_t read_all() const {
    std::size_t total = 0;
    while (reader->read_some([&total](Bytes bytes) { total += bytes.size(); })) {
    }
    return total;
  }
  [[nodiscard]] std::size_t bytes_in_memory() const {
    struct stat status{};
    fstat(file.get(), &status);
    return static_cast<std::size_t>(status.st_blocks) * 512;
  }

  Writer writer;
  Descriptor file = file_of_new_writer();
  std::unique_ptr<Reader> reader;
};

TEST(SharedQueue, DeliversEveryByteInOrderBetweenThreads) {
  constexpr std::size_t kBytes = 5'000'000;
  std::vector<std::byte> sent(kBytes);
  for (std::size_t at = 0; at < kBytes; ++at) sent[at] = static_cast<std::byte>(at % 251);
  for (const std::size_t capacity : {std::size_t{1}, kBytes}) {
    SharedQueue queue(capacity);
    const std::jthread writer([&] {
      std::minstd_rand random(static_cast<unsigned>(capacity));
      for (Bytes rest = sent; !rest.empty(); std::this_thread::yield()) {
        const std::size_t size = random() % 3 == 0 ? kPayloadBytes : random() % 200'000;
        rest = rest.subspan(queue.writer.write(rest.first(std::min(size, rest.size()))));
      }
    });
    std::vector<std::byte> received;
    while (received.size() < kBytes) {
      if (!queue.reader->read_some(
              [&](Bytes bytes) { received.insert(received.end(), bytes.begin(), bytes.end()); }))
        queue.reader->wait(std::chrono::seconds(1));
    }
    EXPECT_TRUE(received == sent);
  }
}

TEST(SharedQueue, TheWriterUnmapsABacklogThatIsOver) {
  SharedQueue queue(16 << 20);
  const std::vector<std::byte> bytes(8 << 20);
  for (int backlog = 0; backlog < 2; ++backlog) {
    const std::size_t before = mapped_bytes();
    ASSERT_EQ(queue.writer.write(bytes), bytes.size());
    EXPECT_GT(mapped_bytes(), before + (5 << 20));
    ASSERT_EQ(queue.read_all(), bytes.size());
    const std::size_t at_most = mapped_bytes() - (5 << 20);
    for (int turn = 0; turn < 4; ++turn) {
      queue.writer.write(Bytes(bytes).first(kPayloadBytes));
      ASSERT_EQ(queue.read_all(), kPayloadBytes);
    }
    EXPECT_LT(mapped_bytes(), at_most);
  }
}

TEST(SharedQueue, HoldsItsCapacityAndTakesOnlyTheMemoryOfItsBacklog) {
  constexpr std::size_t kCapacity = 16 << 20;
  SharedQueue queue(kCapacity);
  const std::vector<std::byte> bytes(2 * kCapacity);
  for (int turn = 0; turn < 200; ++turn) {
    queue.writer.write(Bytes(bytes).first(100'000));
    ASSERT_EQ(queue.read_all(), 100'000U);
  }
  EXPECT_LE(queue.bytes_in_memory(), 5 * kChunkBytes);
  const std::size_t taken = queue.writer.write(bytes);
  EXPECT_GE(taken, kCapacity);
  EXPECT_EQ(queue.writer.write(bytes), 0U);
  EXPECT_EQ(queue.read_all(), taken);
  EXPECT_LE(queue.bytes_in_memory(), (kResidentChunks + 1) * kChunkBytes);
}

TEST(SharedQueue, OutlivesAWriterThatIsKilled) {
  const auto ends = socket_pair();
  const pid_t child = fork();
  if (child == 0) {
    Writer writer(1000);
    const Lifeline lifeline = writer.hold_open();
    writer.write(std::array<std::byte, 5>{});
    writer.hand_over(ends[0]);
    pause();
  }
  char byte = 0;
  ASSERT_EQ(recv(ends[1].get(), &byte, 1, MSG_PEEK), 1);
  const std::unique_ptr<Reader> reader = Reader::receive(ends[1]);
  EXPECT_FALSE(reader->writer_is_gone());
  kill(child, SIGKILL);
  waitpid(child, nullptr, 0);
  EXPECT_TRUE(reader->writer_is_gone());
  EXPECT_EQ(reader->unread(), 5U);
}

TEST(SharedQueue, IgnoresWhatIsWrittenAfterItIsClosed) {
  SharedQueue queue(1000);
  queue.writer.write(std::array<std::byte, 5>{});
  queue.reader->close();
  queue.writer.write(std::array<std::byte, 7>{});
  EXPECT_EQ(queue.read_all(), 5U);
}

TEST(SharedQueue, TheReaderTrustsNeitherTheCountNorTheLinks) {
  for (const std::uint32_t link : {0U, 1U, 4U, UINT32_MAX}) {
    SharedQueue queue(1);
    EXPECT_NE(ftruncate(queue.file.get(), 0), 0);
    const SharedMapping memory(queue.file.get(), 2 * kChunkBytes);
    reinterpret_cast<Header*>(memory.data())->written = UINT64_MAX;
    std::memcpy(memory.data() + kChunkBytes, &link, sizeof link);
    queue.reader->close();
    if (link == 1) {
      EXPECT_LE(queue.read_all(), 4 * kChunkBytes);
    } else {
      EXPECT_THROW(queue.read_all(), WireError) << link;
    }
  }
}

TEST(SharedQueue, AGreetingWithoutAFileIsRefused) {
  const auto ends = socket_pair();
  ASSERT_EQ(send(ends[0].get(), kGreeting.data(), kGreeting.size(), 0), 8);
  EXPECT_THROW(Reader::receive(ends[1]), WireError);
}

}  // namespace
}  // namespace gprof_lite::trace::queue
