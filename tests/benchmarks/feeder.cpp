// Stands for a traced program, as fast as the launcher will read: gprof-lite feeder KERNELS
//
// It prints the number of events, when it began and ended on the steady clock, its own CPU time,
// all in nanoseconds, and the launcher's peak memory in kilobytes.

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <iostream>
#include <random>
#include <string>
#include <thread>

#include "base/clock.h"
#include "base/descriptor.h"
#include "trace/queue/writer.h"
#include "trace/settings.h"
#include "trace/wire.h"

namespace {

using namespace gprof_lite;
using namespace gprof_lite::trace;

constexpr NameId kKernelNames = 100;
constexpr std::uint64_t kKernelsInBlock = 16'000;
// As in the injector, calls and GPU work come in runs.
constexpr std::uint64_t kKernelsInRun = 1000;

constexpr ApiFunction kLaunch{211, ApiLayer::runtime};
constexpr ApiFunction kCopy{41, ApiLayer::runtime};
constexpr ApiFunction kOthers[] = {
    {16, ApiLayer::runtime}, {131, ApiLayer::runtime}, {135, ApiLayer::runtime}};

struct Block {
  std::vector<std::byte> bytes;
  std::uint64_t events = 0;

  void add(const auto& event) {
    encode(event, bytes);
    ++events;
  }
  void append(const Block& other) {
    bytes.insert(bytes.end(), other.bytes.begin(), other.bytes.end());
    events += other.events;
  }
};

Block opening() {
  Block block;
  encode_signature(block.bytes);
  for (NameId id = 1; id <= kKernelNames; ++id) {
    block.add(Name{"_ZN2at6native29vectorized_elementwise_kernelILi" + std::to_string(id) +
                   "ENS0_11FillFunctorIfEESt5arrayIPcLm1EEEEviT0_T1_"});
  }
  block.add(Name{"feeder"});
  const NameId name = kKernelNames + 1;
  block.add(ProcessStart{wall_clock(), static_cast<std::uint32_t>(getpid()), kNoRank, name, name});
  block.add(Device{.name = name});
  block.add(Window{wall_clock(), 1});
  block.add(DriverReady{});
  return block;
}

// A launch for each kernel, another call for every fourth, and a copy for every sixteenth.
class Workload {
 public:
  Block make(std::uint64_t kernels) {
    Block block;
    for (std::uint64_t done = 0; done < kernels; done += kKernelsInRun) {
      Block work;
      for (std::uint64_t step = done; step < std::min(kernels, done + kKernelsInRun); ++step) {
        block.add(call(kLaunch));
        add_kernel(work);
        if (step % 4 == 3) block.add(call(kOthers[random_() % std::size(kOthers)]));
        if (step % 16 != 15) continue;
        block.add(call(kCopy));
        work.add(Copy{span(3000), kQueue, correlation_, 4096 + (random_() % 65'536),
                      CopyKind::host_to_device, MemoryKind::pinned, MemoryKind::device});
      }
      block.append(work);
    }
    return block;
  }

 private:
  static constexpr Queue kQueue{0, 1, 7};

  Span span(double usual) {
    now_ += 3000;
    return {now_, now_ + 1 + static_cast<Nanoseconds>(usual * spread_(random_))};
  }
  ApiCall call(ApiFunction function) { return {span(2500), function, 1, ++correlation_, 0}; }

  void add_kernel(Block& work) {
    const auto name = static_cast<NameId>(1 + (random_() % kKernelNames));
    const Kernel kernel{span(1500 * std::pow(1.06, name)),
                        kQueue,
                        correlation_,
                        name,
                        {name * 8, 1, 1},
                        {128, 1, 1},
                        32};
    if (details_) {
      work.add(DetailedKernel{kernel, kernel.time.end, 0, 0, correlation_});
    } else {
      work.add(kernel);
    }
  }

  bool details_ = inherited_settings().details;
  std::mt19937 random_{1};  // NOLINT(bugprone-random-generator-seed): every run gets one stream
  std::lognormal_distribution<double> spread_{0, 0.5};
  Nanoseconds now_ = wall_clock();
  CorrelationId correlation_ = 0;
};

Descriptor connect_to_launcher() {
  const char* path = std::getenv(kSocketVariable);
  sockaddr_un address{.sun_family = AF_UNIX};
  std::string_view(path != nullptr ? path : "").copy(address.sun_path, sizeof address.sun_path - 1);
  Descriptor line(socket(AF_UNIX, SOCK_STREAM, 0));
  if (connect(line.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    throw std::runtime_error("run this under gprof-lite");
  }
  return line;
}

// The queue is small, so that the time taken is the launcher's.
std::uint64_t send_block(queue::Writer& line, const Block& block) {
  for (Bytes rest = block.bytes; !rest.empty();) {
    if (line.next_command()) throw std::runtime_error("the launcher stopped reading");
    const std::size_t sent = line.write(rest);
    if (sent == 0) std::this_thread::sleep_for(std::chrono::microseconds(100));
    rest = rest.subspan(sent);
  }
  return block.events;
}

std::int64_t nanoseconds(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return (time.tv_sec * 1'000'000'000) + time.tv_nsec;
}

std::string launcher_peak_memory() {
  std::ifstream status("/proc/" + std::to_string(getppid()) + "/status");
  std::string word;
  while (status >> word && word != "VmHWM:") {
  }
  status >> word;
  return word;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw std::runtime_error("give the number of kernels");
  const std::uint64_t kernels = std::stoull(argv[1]);
  Workload workload;
  const Block whole = workload.make(kernels >= kKernelsInBlock ? kKernelsInBlock : 0);
  Block last = workload.make(kernels % kKernelsInBlock);
  last.add(ProcessEnd{wall_clock()});

  queue::Writer line(std::size_t{1} << 20);
  const queue::Lifeline lifeline = line.hold_open();
  line.hand_over(connect_to_launcher());
  const std::int64_t began = nanoseconds(CLOCK_MONOTONIC);
  std::uint64_t events = send_block(line, opening());
  for (std::uint64_t left = kernels / kKernelsInBlock; left > 0; --left) {
    events += send_block(line, whole);
  }
  events += send_block(line, last);
  const std::string memory = launcher_peak_memory();
  std::cout << events << ' ' << began << ' ' << nanoseconds(CLOCK_MONOTONIC) << ' '
            << nanoseconds(CLOCK_PROCESS_CPUTIME_ID) << ' ' << memory << '\n';
} catch (const std::exception& error) {
  std::cerr << "feeder: " << error.what() << '\n';
  return 1;
}
