#include "launcher/doctor/subprocess.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>

#include "launcher/failure.h"
#include "launcher/process/clock.h"

namespace gprof_lite::launcher::doctor {
namespace {

constexpr std::size_t kMaxBytes = 1 << 20;
constexpr std::chrono::seconds kTimeToExit{2};
constexpr int kPollMilliseconds = 10;
constexpr int kCannotRun = 127;  // as a shell

// One read of kMaxBytes empties a pipe.
void read_available(const Pipe& pipe, std::string& buffer, std::string& text) {
  const ssize_t size = read(pipe.read_end.get(), buffer.data(), buffer.size());
  if (size > 0) text.append(buffer, 0, static_cast<std::size_t>(size));
  if (text.size() > 2 * kMaxBytes) text.erase(0, text.size() - kMaxBytes);
}

[[noreturn]] void exec_captured(const Launch& launch, const Pipe& out, const Pipe& err) {
  // In a group of its own it does not get Ctrl-C, so it gets SIGTERM when we die.
  setpgid(0, 0);
  std::signal(SIGTERM, SIG_DFL);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  const rlimit no_core_file{};
  setrlimit(RLIMIT_CORE, &no_core_file);

  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  dup2(out.write_end.get(), STDOUT_FILENO);
  dup2(err.write_end.get(), STDERR_FILENO);
  exec_program(launch);
  dprintf(STDERR_FILENO, "%s\n", system_failure("run " + launch.path).what());
  _exit(kCannotRun);
}

}  // namespace

CommandResult capture(const Launch& launch, std::chrono::seconds timeout) {
  // If SIGCHLD were ignored, the kernel would discard the exit status.
  std::signal(SIGCHLD, SIG_DFL);
  const Pipe out("create a pipe");
  const Pipe err("create a pipe");
  for (const Pipe* pipe : {&out, &err}) fcntl(pipe->read_end.get(), F_SETFL, O_NONBLOCK);
  const pid_t pid = fork();
  if (pid < 0) throw system_failure("start " + launch.path);
  if (pid == 0) exec_captured(launch, out, err);
  setpgid(pid, pid);

  CommandResult run;
  std::string buffer(kMaxBytes, '\0');
  // Waits for the process and not for end-of-file, since a descendant may hold its streams open.
  const auto exits_within = [&](std::chrono::seconds time) {
    for (const Clock::time_point deadline = Clock::now() + time; Clock::now() < deadline;) {
      std::array<pollfd, 2> streams{{{out.read_end.get(), POLLIN}, {err.read_end.get(), POLLIN}}};
      poll(streams.data(), streams.size(), kPollMilliseconds);
      const std::optional<ExitInfo> exited = try_reap(pid);
      read_available(out, buffer, run.out);
      read_available(err, buffer, run.err);
      if (!exited) continue;
      run.exit = *exited;
      return true;
    }
    return false;
  };

  run.timed_out = !exits_within(timeout);
  if (!run.timed_out) return run;
  // SIGTERM first, on which a profiler removes its socket.
  for (const int signal : {SIGTERM, SIGKILL}) {
    kill(-pid, signal);
    if (exits_within(kTimeToExit)) break;
  }
  return run;
}

std::string describe_exit(const CommandResult& run, std::chrono::seconds timeout) {
  // gprof-lite exits with 128 + N if its program died of signal N, as a shell does.
  constexpr int kSignalled = 128;
  if (run.timed_out) return fmt::format("did not respond for {} s", timeout.count());
  const int signal = run.exit.code > kSignalled ? run.exit.code - kSignalled : run.exit.signal;
  if (signal != 0 && signal < NSIG) return fmt::format("crashed ({})", strsignal(signal));
  return fmt::format("exited with status {}", run.exit.code);
}

}  // namespace gprof_lite::launcher::doctor
