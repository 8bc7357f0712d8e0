#include "trace/queue/reader.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>
#include <utility>

namespace gprof_lite::trace::queue {

std::unique_ptr<Reader> Reader::receive(const Descriptor& socket) {
  std::array<char, kGreeting.size()> greeting{};
  iovec bytes{greeting.data(), greeting.size()};
  // With room for exactly one descriptor, the kernel closes any others.
  alignas(cmsghdr) std::array<char, CMSG_LEN(sizeof(int))> control{};
  msghdr message{.msg_iov = &bytes,
                 .msg_iovlen = 1,
                 .msg_control = control.data(),
                 .msg_controllen = control.size()};
  if (recvmsg(socket.get(), &message, MSG_CMSG_CLOEXEC | MSG_DONTWAIT) <= 0)
    throw WireError("nothing");
  int fd = -1;
  if (const cmsghdr* rights = CMSG_FIRSTHDR(&message); rights && rights->cmsg_type == SCM_RIGHTS)
    std::memcpy(&fd, CMSG_DATA(rights), sizeof fd);
  const Descriptor file(fd);
  if (greeting == kRefusal) {
    std::array<char, 256> reason{};
    recv(socket.get(), reason.data(), reason.size() - 1, MSG_DONTWAIT);
    throw std::runtime_error(reason.data());
  }
  if (greeting != kGreeting) throw WireError("data from another version of the injection library");
  if (!file && (message.msg_flags & MSG_CTRUNC) != 0)
    throw std::system_error(EMFILE, std::generic_category(), "cannot receive its queue");
  const int seals = fcntl(fd, F_GET_SEALS);
  struct stat status{};
  if (seals < 0 || (seals & F_SEAL_SHRINK) == 0 || fstat(fd, &status) != 0 ||
      std::cmp_less(status.st_size, kMinChunks * kChunkBytes)) {
    throw WireError("a file that is not a queue");
  }
  return std::make_unique<Reader>(file, static_cast<std::size_t>(status.st_size) / kChunkBytes);
}

Reader::Reader(const Descriptor& file, std::size_t chunks)
    : chunks_(chunks),
      header_(file.get(), sizeof(Header)),
      data_(file.get(), kMinChunks * kChunkBytes) {}

std::uint64_t Reader::unread() const {
  const std::uint64_t read = read_;
  const std::uint64_t end = std::min<std::uint64_t>(header().written, limit_);
  return end > read ? std::min<std::uint64_t>(end - read, chunks_ * kPayloadBytes) : 0;
}

bool Reader::read_some(const std::function<void(Bytes)>& consume) {
  wakeups_seen_ = header().wakeups;
  const std::uint64_t available = unread();
  if (available == 0) return false;
  const std::size_t offset = read_ % kPayloadBytes;
  if (offset == 0 && read_ != 0) next_chunk();
  const std::byte* start = data_.data() + (chunk_ * kChunkBytes) + sizeof chunk_ + offset;
  copy_.assign(start, start + std::min<std::uint64_t>(available, kPayloadBytes - offset));
  consume(copy_);
  header().read = read_ += copy_.size();
  return true;
}

void Reader::next_chunk() {
  std::byte* last = data_.data() + (chunk_ * kChunkBytes);
  const bool frees = chunk_ >= kResidentChunks;
  std::memcpy(&chunk_, last, sizeof chunk_);
  if (frees) madvise(last, kChunkBytes, MADV_REMOVE);
  if (chunk_ == 0 || chunk_ >= chunks_) throw WireError("a queue that leads outside itself");
  const std::size_t needed = std::size_t{chunk_} + 1;
  if (needed * kChunkBytes > data_.size() &&
      !data_.resize(std::min(needed + (needed / 4), chunks_) * kChunkBytes)) {
    throw std::system_error(errno, std::generic_category(), "cannot map its queue");
  }
}

void Reader::send(Command command) {
  header().commands[commands_sent_ % header().commands.size()] = command;
  header().commands_sent = ++commands_sent_;
}

}  // namespace gprof_lite::trace::queue
