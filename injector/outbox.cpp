#include "injector/outbox.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <cerrno>
#include <cstring>
#include <system_error>

namespace gprof_lite::injector {
namespace {

// A program that reloads modules puts the same few names at ever new addresses.
constexpr std::size_t kMaxAddresses = std::size_t{1} << 16;

}  // namespace

trace::Descriptor connect_to_launcher(const char* path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  std::strncpy(address.sun_path, path, sizeof address.sun_path - 1);
  const trace::Descriptor first(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  // Never one of the standard streams, which the program may have closed and still write to.
  trace::Descriptor result(first ? fcntl(first.get(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1) : -1);
  if (!result ||
      connect(result.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot reach the launcher");
  }
  return result;
}

Outbox::Outbox(trace::Descriptor socket, std::size_t queue_bytes)
    : socket_(std::move(socket)), queue_bytes_(queue_bytes) {
  // Address space only, until a slow launcher makes us use it.
  queue_.reserve(queue_bytes);
  batch_.reserve(queue_bytes);
  trace::encode_signature(queue_);
}

const Outbox::Names::value_type& Outbox::entry_for(std::string_view text) {
  const auto next = static_cast<trace::NameId>(names_.size() + 1);
  const auto [entry, is_new] = names_.try_emplace(std::string(text), next);
  if (is_new) add_essential(trace::Name{text});
  return *entry;
}

trace::NameId Outbox::intern(std::string_view text) { return entry_for(text).second; }

trace::NameId Outbox::intern_pointer(const char* text) {
  if (text == nullptr) return trace::kNoName;
  if (names_by_address_.size() > kMaxAddresses) names_by_address_.clear();
  const Names::value_type*& entry = names_by_address_[text];
  // After a module is unloaded, another name can take the address.
  if (entry == nullptr || std::strcmp(entry->first.c_str(), text) != 0) entry = &entry_for(text);
  return entry->second;
}

bool Outbox::send(std::chrono::milliseconds patience) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point deadline = Clock::now() + patience;
  for (;;) {
    if (sent_ == batch_.size()) {
      batch_.clear();
      sent_ = 0;
      if (queue_.empty()) return true;
      batch_.swap(queue_);
    }
    const ssize_t sent = ::send(socket_.get(), batch_.data() + sent_, batch_.size() - sent_,
                                MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent >= 0) {
      sent_ += static_cast<std::size_t>(sent);
    } else if (errno == EAGAIN || errno == EINTR || errno == ENOBUFS || errno == ENOMEM) {
      const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
      if (left.count() <= 0) return false;
      pollfd writable{.fd = socket_.get(), .events = POLLOUT};
      poll(&writable, 1, static_cast<int>(left.count()));
    } else {
      // The launcher has gone, or the program closed our descriptor. Its number may come to mean
      // something else, so it is neither used nor closed again.
      socket_.release();
      sent_ = batch_.size();
    }
  }
}

}  // namespace gprof_lite::injector
