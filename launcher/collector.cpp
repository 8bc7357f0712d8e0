#include "launcher/collector.h"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <climits>

namespace gprof_lite::launcher {

Collector::Collector(int listener, ProcessStream::Setup setup)
    : listener_(listener), setup_(std::move(setup)), buffer_(std::size_t{256} << 10) {}

void Collector::run_until(Child& child, const std::function<bool()>& done,
                          const Clock::time_point& deadline) {
  using std::chrono::milliseconds;
  while (!done()) {
    const auto left = std::chrono::duration_cast<milliseconds>(deadline - Clock::now());
    if (left.count() < 0) break;
    serve(child, static_cast<int>(std::min<milliseconds::rep>(left.count() + 1, INT_MAX)));
  }
}

void Collector::drain(Child& child) {
  accept_all();
  run_until(child, [this] { return open_.empty(); }, Clock::now() + std::chrono::seconds(1));
}

void Collector::serve(Child& child, int timeout_ms) {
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

void Collector::accept_all() {
  for (;;) {
    trace::Descriptor socket(accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (!socket) break;
    streams_.push_back(std::make_unique<ProcessStream>(std::move(socket), setup_));
    open_.push_back(streams_.back().get());
  }
  out_of_descriptors_ = errno == EMFILE || errno == ENFILE;
}

}  // namespace gprof_lite::launcher
