#include "launcher/collect/receiver.h"

#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <climits>

namespace gprof_lite::launcher {
namespace {

constexpr std::chrono::milliseconds kMaxPause{50};

}  // namespace

Receiver::Receiver(int listener, ProcessStream::Setup setup)
    : listener_(listener), setup_(std::move(setup)), buffer_(std::size_t{256} << 10) {}

void Receiver::run_until(Child& child, const std::function<bool()>& done,
                         Clock::time_point deadline) {
  while (!done() && Clock::now() < deadline) poll_once(child, deadline);
}

void Receiver::finish_all(Child& child, std::chrono::seconds timeout) {
  accept_all();
  for (ProcessStream* stream : open_) stream->send_command(trace::Command::finish);
  run_until(child, [this] { return open_.empty(); }, Clock::now() + timeout);
}

std::vector<std::string> Receiver::wait_for_descendants(Child& child, const std::string& socket) {
  const Clock::time_point deadline = Clock::now() + kDrainTime;
  for (std::chrono::milliseconds pause{1};; pause = std::min(2 * pause, kMaxPause)) {
    // In this order, so that a process that has just exited is among the connections.
    std::vector<LiveProcess> unconnected = descendants_.alive(socket);
    accept_all();
    for (const auto& stream : streams_) {
      if (stream->may_have_been_replaced()) continue;
      std::erase_if(unconnected,
                    [&stream](const LiveProcess& one) { return one.pid == stream->peer(); });
    }
    if (!unconnected.empty() && Clock::now() < deadline) {
      run_until(child, [] { return false; }, std::min(deadline, Clock::now() + pause));
      continue;
    }
    // Even a late connection is read, so that the process has a name in the report.
    run_until(
        child, [this] { return open_.empty(); }, std::max(deadline, Clock::now() + kMaxPause));
    std::vector<std::string> names;
    names.reserve(unconnected.size());
    for (const LiveProcess& one : unconnected)
      names.push_back(fmt::format("{} ({})", one.name, one.pid));
    return names;
  }
}

void Receiver::poll_once(Child& child, Clock::time_point deadline) {
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
  const auto timeout_ms = static_cast<int>(std::clamp<std::int64_t>(left.count(), 0, INT_MAX));
  std::vector<pollfd> watched;
  watched.reserve(open_.size() + 2);
  for (const ProcessStream* stream : open_) watched.push_back({stream->socket(), POLLIN});
  watched.push_back({child.signal_descriptor(), POLLIN});
  // Connections that we have no descriptor for wait in the listener's queue until another closes.
  watched.push_back({out_of_descriptors_ ? -1 : listener_, POLLIN});
  if (poll(watched.data(), watched.size(), timeout_ms) <= 0) return;

  const std::size_t connections = open_.size();
  for (std::size_t index = 0; index < connections; ++index) {
    if (watched[index].revents != 0) open_[index]->read_some(buffer_);
  }
  const bool any_closed = std::erase_if(open_, std::not_fn(&ProcessStream::is_open)) > 0;
  if (watched[connections].revents != 0) child.handle_signals();
  if (watched[connections + 1].revents != 0 || any_closed) accept_all();
}

void Receiver::accept_all() {
  for (;;) {
    Descriptor socket(accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (!socket) break;
    // The folder keeps other users out. This check holds even if its permissions were changed.
    const ucred peer = peer_of(socket.get());
    if (peer.uid != geteuid() && peer.uid != 0) continue;
    streams_.push_back(std::make_unique<ProcessStream>(std::move(socket), setup_));
    open_.push_back(streams_.back().get());
  }
  out_of_descriptors_ = errno == EMFILE || errno == ENFILE;
}

}  // namespace gprof_lite::launcher
