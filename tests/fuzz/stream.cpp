// Sends the input to the launcher as one process's connection, and prints its report.
//
//   input = choices:u8 style:u8 cuts:u8 stream
#include <sys/socket.h>

#include <array>
#include <random>
#include <vector>

#include "checks.h"
#include "launcher/collect/process_stream.h"
#include "trace/profile/reader.h"

namespace gprof_lite::fuzz {
namespace {

constexpr std::uint8_t kAddsUpRanges = 0x01;
constexpr std::uint8_t kNamesObjects = 0x02;
constexpr std::uint8_t kHasProfiledPeer = 0x04;
constexpr std::uint8_t kSaves = 0xf0;  // all four bits, since it is slow

// What the socket has no room for is left out.
Descriptor connection_that_sent(trace::Bytes bytes) {
  std::array<int, 2> ends{};
  require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()) == 0, "sockets open");
  const Descriptor sender(ends[0]);
  require(send(sender.get(), bytes.data(), bytes.size(), 0) >= 0, "a socket takes bytes");
  return Descriptor(ends[1]);
}

void read_in_pieces(launcher::ProcessStream& stream, std::uint8_t cuts) {
  std::minstd_rand random(cuts);
  const std::size_t largest = 8 + (std::size_t{cuts} * cuts);
  while (stream.is_open()) {
    // A new buffer each time, so that a read past a piece or from an old one is seen.
    std::vector<std::byte> piece(1 + (random() % largest));
    stream.read_some(piece);
  }
}

void run(std::uint8_t choices, std::uint8_t style, std::uint8_t cuts, trace::Bytes bytes) {
  launcher::Options options;
  if ((choices & kNamesObjects) != 0) {
    options.process_name = "job %p";
    options.context_name = options.stream_name = "%i of %p";
  }
  const launcher::ObjectPatterns patterns(options);
  const launcher::ProfileFiles temporary(std::nullopt, false);
  const launcher::ProcessStream::Setup setup{
      .patterns = patterns,
      .files = (choices & kSaves) == kSaves ? &temporary : nullptr,
      .request = {.ranges = (choices & kAddsUpRanges) != 0},
      .on_tracing = [](const auto& /*process*/) {}};

  launcher::ProcessStream stream(connection_that_sent(bytes), setup);
  read_in_pieces(stream, cuts);
  stream.finish({}, (choices & kHasProfiledPeer) != 0);
  require(!stream.profile_error(), "any stream can be saved");
  if (!stream.statistics().started()) return;
  analysis::ProcessReport report = stream.statistics().report();
  // A ProfileError here is a finding: what was saved must open.
  if (stream.profile() != nullptr) report.events = trace::open_profile(stream.profile()->path());
  check_printing(report, style);
}

}  // namespace
}  // namespace gprof_lite::fuzz

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size < 3) return -1;
  gprof_lite::fuzz::run(data[0], data[1], data[2], std::as_bytes(std::span(data, size)).subspan(3));
  return 0;
}
