#include "launcher/process/signal_witness.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <string>

#include "base/proc_file.h"

namespace gprof_lite::launcher {
namespace {

// Or "pkill gprof-lite" would reach us both, and look like a signal to the group.
void take_another_name() {
  const std::string name = "signal-witness";
  prctl(PR_SET_NAME, name.c_str());
  const std::string words = read_proc_file("/proc/self/cmdline");
  if (words.empty() || words.compare(0, words.find('\0'), program_invocation_name) != 0) return;
  std::fill_n(program_invocation_name, words.size(), '\0');
  name.copy(program_invocation_name, words.size() - 1);
}

[[noreturn]] void testify(int line) {
  take_another_name();
  for (int signal = 0; read(line, &signal, sizeof signal) == sizeof signal;) {
    sigset_t asked;
    sigemptyset(&asked);
    sigaddset(&asked, signal);
    // Schedulers signal the processes of a job one after another.
    const timespec patience{.tv_sec = 0, .tv_nsec = 20'000'000};
    const bool seen = sigtimedwait(&asked, nullptr, &patience) == signal;
    send(line, &seen, sizeof seen, MSG_NOSIGNAL);
  }
  _exit(0);
}

}  // namespace

SignalWitness::SignalWitness() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) return;
  line_ = Descriptor(ends[0]);
  const Descriptor far_end(ends[1]);
  pid_ = fork();
  if (pid_ == 0) {
    line_.close();
    // Whoever reads our stdout must see its end when we close it.
    close(STDOUT_FILENO);
    testify(far_end.get());
  }
}

SignalWitness::~SignalWitness() {
  if (pid_ <= 0) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

bool SignalWitness::saw(int signal) {
  bool seen = false;
  pollfd answer{.fd = line_.get(), .events = POLLIN};
  if (send(line_.get(), &signal, sizeof signal, MSG_NOSIGNAL) == sizeof signal &&
      poll(&answer, 1, 1000) == 1 && read(line_.get(), &seen, sizeof seen) == sizeof seen) {
    return seen;
  }
  // A late answer would be taken for the next question's.
  line_.close();
  return false;
}

}  // namespace gprof_lite::launcher
