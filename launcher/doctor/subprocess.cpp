#include "launcher/doctor/subprocess.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <cstring>

#include "launcher/failure.h"

namespace gprof_lite::launcher::doctor {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t kKeptBytes = 1 << 20;
constexpr std::chrono::seconds kTimeToDie{2};
constexpr int kPollMilliseconds = 10;
constexpr int kCannotRun = 127;  // as a shell

// One of the child's output streams.
class Pipe {
 public:
  Pipe() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) throw system_failure("make a pipe");
    ours_ = Descriptor(ends[0]);
    theirs_ = Descriptor(ends[1]);
    fcntl(ours_.get(), F_SETFL, O_NONBLOCK);
  }

  [[nodiscard]] int ours() const { return ours_.get(); }
  [[nodiscard]] int theirs() const { return theirs_.get(); }

  // One read of this size empties a pipe.
  void read_into(std::string& text) {
    const ssize_t size = read(ours_.get(), buffer_.data(), buffer_.size());
    if (size > 0) text.append(buffer_, 0, static_cast<std::size_t>(size));
    if (text.size() > 2 * kKeptBytes) text.erase(0, text.size() - kKeptBytes);
  }

 private:
  Descriptor ours_;
  Descriptor theirs_;
  std::string buffer_ = std::string(kKeptBytes, '\0');
};

[[noreturn]] void become(const Launch& launch, const Pipe& out, const Pipe& err) {
  // In a group of its own it misses Ctrl-C, so it has to follow our death instead.
  setpgid(0, 0);
  std::signal(SIGTERM, SIG_DFL);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  const rlimit no_core_file{};
  setrlimit(RLIMIT_CORE, &no_core_file);

  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  dup2(out.theirs(), STDOUT_FILENO);
  dup2(err.theirs(), STDERR_FILENO);
  for (const auto& [name, value] : launch.variables) setenv(name.c_str(), value.c_str(), 1);
  std::vector<std::string> words = launch.arguments;
  std::vector<char*> arguments(words.size() + 1);
  for (std::size_t index = 0; index < words.size(); ++index) arguments[index] = words[index].data();
  execvp(launch.path.c_str(), arguments.data());
  dprintf(STDERR_FILENO, "%s\n", system_failure("run " + launch.path).what());
  _exit(kCannotRun);
}

}  // namespace

Captured capture(const Launch& launch, std::chrono::seconds patience) {
  // Were it ignored, the exit status would be thrown away.
  std::signal(SIGCHLD, SIG_DFL);
  Pipe out;
  Pipe err;
  const pid_t pid = fork();
  if (pid < 0) throw system_failure("start " + launch.path);
  if (pid == 0) become(launch, out, err);
  setpgid(pid, pid);

  Captured run;
  // The end of the process counts, not that of its streams, which a descendant may hold open.
  const auto ends_within = [&](std::chrono::seconds time) {
    for (const Clock::time_point deadline = Clock::now() + time; Clock::now() < deadline;) {
      std::array<pollfd, 2> streams{{{out.ours(), POLLIN}, {err.ours(), POLLIN}}};
      poll(streams.data(), streams.size(), kPollMilliseconds);
      int status = 0;
      const bool ended = waitpid(pid, &status, WNOHANG) == pid;
      out.read_into(run.out);
      err.read_into(run.err);
      if (!ended) continue;
      run.ending = WIFSIGNALED(status) ? Ending{.signal = WTERMSIG(status)}
                                       : Ending{.code = WEXITSTATUS(status)};
      return true;
    }
    return false;
  };

  run.timed_out = !ends_within(patience);
  if (!run.timed_out) return run;
  // SIGTERM first, on which a profiler removes its socket.
  for (const int signal : {SIGTERM, SIGKILL}) {
    kill(-pid, signal);
    if (ends_within(kTimeToDie)) break;
  }
  return run;
}

std::string describe_ending(const Captured& run, std::chrono::seconds patience) {
  // The profiler passes on its program's signal as a shell does.
  constexpr int kSignalled = 128;
  if (run.timed_out) return fmt::format("gave no answer for {} s", patience.count());
  const int signal =
      run.ending.code > kSignalled ? run.ending.code - kSignalled : run.ending.signal;
  if (signal != 0 && signal < NSIG) return fmt::format("crashed ({})", strsignal(signal));
  return fmt::format("exited with status {}", run.ending.code);
}

}  // namespace gprof_lite::launcher::doctor
