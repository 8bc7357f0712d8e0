#include "launcher/process/signal_monitor.h"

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

// Otherwise "pkill gprof-lite" would reach both processes, and look like a signal to the group.
void rename_process() {
  const std::string name = "signal-monitor";
  prctl(PR_SET_NAME, name.c_str());
  const std::string words = read_proc_file("/proc/self/cmdline");
  if (words.empty() || words.compare(0, words.find('\0'), program_invocation_name) != 0) return;
  std::fill_n(program_invocation_name, words.size(), '\0');
  name.copy(program_invocation_name, words.size() - 1);
}

[[noreturn]] void answer_signal_queries(int socket) {
  rename_process();
  for (int signal = 0; read(socket, &signal, sizeof signal) == sizeof signal;) {
    sigset_t asked;
    sigemptyset(&asked);
    sigaddset(&asked, signal);
    // Schedulers signal the processes of a job one after another.
    const timespec timeout{.tv_sec = 0, .tv_nsec = 20'000'000};
    const bool seen = sigtimedwait(&asked, nullptr, &timeout) == signal;
    send(socket, &seen, sizeof seen, MSG_NOSIGNAL);
  }
  _exit(0);
}

}  // namespace

SignalMonitor::SignalMonitor() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) return;
  socket_ = Descriptor(ends[0]);
  const Descriptor far_end(ends[1]);
  pid_ = fork();
  if (pid_ == 0) {
    socket_.close();
    // Whoever reads our stdout must see end-of-file when we close it.
    close(STDOUT_FILENO);
    answer_signal_queries(far_end.get());
  }
}

SignalMonitor::~SignalMonitor() {
  if (pid_ <= 0) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

bool SignalMonitor::saw(int signal) {
  bool seen = false;
  pollfd answer{.fd = socket_.get(), .events = POLLIN};
  if (send(socket_.get(), &signal, sizeof signal, MSG_NOSIGNAL) == sizeof signal &&
      poll(&answer, 1, 1000) == 1 && read(socket_.get(), &seen, sizeof seen) == sizeof seen) {
    return seen;
  }
  // A late reply would be mistaken for the reply to the next query.
  socket_.close();
  return false;
}

}  // namespace gprof_lite::launcher
