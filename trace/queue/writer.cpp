#include "trace/queue/writer.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <string>
#include <utility>

namespace gprof_lite::trace::queue {
namespace {

// MADV_POPULATE_WRITE, from Linux 5.14.
constexpr int kPopulateWrite = 23;

[[noreturn]] void fail(const char* action) {
  throw std::system_error(errno, std::generic_category(), action);
}

// The limit on the size of files applies to those in memory too.
std::size_t chunks_for(std::size_t capacity) {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_FSIZE, &limit);
  if (limit.rlim_cur / kChunkBytes < kMinChunks) {
    errno = EFBIG;
    fail("gprof-lite's queue needs ulimit -f to allow 192 KiB");
  }
  return std::min<std::size_t>((capacity / kPayloadBytes) + 1 + kMinChunks,
                               limit.rlim_cur / kChunkBytes);
}

// Sealed, since the reader would get SIGBUS if it shrank.
Descriptor make_file(std::size_t bytes) {
  Descriptor file(memfd_create("gprof-lite", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (!file || ftruncate(file.get(), static_cast<off_t>(bytes)) != 0 ||
      fcntl(file.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0) {
    fail("cannot make a queue in shared memory");
  }
  return file;
}

}  // namespace

void refuse(const Descriptor& socket, std::string_view reason) {
  const std::string message = std::string(kRefusal.begin(), kRefusal.end()).append(reason);
  send(socket.get(), message.data(), message.size(), MSG_NOSIGNAL);
}

Writer::Writer(std::size_t capacity)
    : chunks_(chunks_for(capacity)),
      file_(make_file(chunks_ * kChunkBytes)),
      header_(file_.get(), sizeof(Header)),
      data_(file_.get(), std::min<std::size_t>(chunks_, kResidentChunks) * kChunkBytes) {}

void Writer::hand_over(const Descriptor& socket) {
  const Descriptor file = std::move(file_);
  const int fd = file.get();
  auto greeting = kGreeting;
  iovec bytes{greeting.data(), greeting.size()};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof fd)> control{};
  const msghdr message{.msg_iov = &bytes,
                       .msg_iovlen = 1,
                       .msg_control = control.data(),
                       .msg_controllen = control.size()};
  cmsghdr* rights = CMSG_FIRSTHDR(&message);
  *rights = {.cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  std::memcpy(CMSG_DATA(rights), &fd, sizeof fd);
  reader_ = peer_of(socket.get()).pid;
  if (sendmsg(socket.get(), &message, MSG_NOSIGNAL) < 0) fail("cannot reach gprof-lite");
}

std::size_t Writer::write(std::span<const std::byte> bytes) {
  if (reader_is_gone_) return bytes.size();
  std::size_t taken = 0;
  while (taken < bytes.size()) {
    const bool is_full = written_ == first_in_use_ + (in_use_.size() * kPayloadBytes);
    if (is_full && !start_chunk()) break;
    const std::size_t room = kPayloadBytes - (written_ % kPayloadBytes);
    const std::size_t size = std::min(room, bytes.size() - taken);
    std::memcpy(data_.data() + ((in_use_.back() + 1) * kChunkBytes) - room, &bytes[taken], size);
    written_ += size;
    taken += size;
  }
  if (taken > 0) {
    header().written = written_;
    change_and_wake(header().wakeups);
  }
  return taken;
}

std::uint64_t Writer::read() const {
  return reader_is_gone_ ? written_ : std::min<std::uint64_t>(header().read, written_);
}

bool Writer::start_chunk() {
  // The reader leaves a chunk only when it reads from the next.
  for (const std::uint64_t done = read(); done > first_in_use_ + kPayloadBytes;) {
    free_.insert(in_use_.front());
    in_use_.pop_front();
    first_in_use_ += kPayloadBytes;
  }
  const std::optional<std::uint32_t> chunk = take_chunk();
  if (!chunk) return false;
  std::memcpy(data_.data() + (in_use_.back() * kChunkBytes), &*chunk, sizeof *chunk);
  in_use_.push_back(*chunk);
  unmap_backlog();
  return true;
}

// Once a backlog is over. A later mlockall would bring back all the memory that is still mapped.
void Writer::unmap_backlog() {
  if (never_used_ <= kResidentChunks || in_use_.size() >= kResidentChunks ||
      std::ranges::max(in_use_) >= kResidentChunks ||
      !data_.resize(kResidentChunks * kChunkBytes)) {
    return;
  }
  free_.erase(free_.lower_bound(kResidentChunks), free_.end());
  never_used_ = kResidentChunks;
}

std::optional<std::uint32_t> Writer::take_chunk() {
  if (free_.empty()) {
    const std::size_t mapped = data_.size() / kChunkBytes;
    const std::size_t more = std::min(mapped + (mapped / 4), chunks_);
    if (never_used_ == chunks_ || (never_used_ == mapped && !data_.resize(more * kChunkBytes)))
      return std::nullopt;
    free_.insert(never_used_++);
  }
  // Where memory is not overcommitted, the first write could otherwise raise SIGBUS.
  const std::uint32_t chunk = *free_.begin();
  if (madvise(data_.data() + (chunk * kChunkBytes), kChunkBytes, kPopulateWrite) != 0 &&
      (errno == EFAULT || errno == ENOMEM)) {
    return std::nullopt;
  }
  free_.erase(free_.begin());
  return chunk;
}

void Writer::set(Flag flag, bool on) const {
  on ? header().flags |= flag : header().flags &= ~std::uint32_t{flag};
}

std::optional<Command> Writer::next_command() {
  // The lifeline is missing until the launcher starts to read.
  const bool is_gone = Lifeline::is_cut(header().reader_lifeline) ||
                       (reader_ != 0 && kill(reader_, 0) != 0 && errno == ESRCH);
  if (commands_taken_ != header().commands_sent) {
    return header().commands[commands_taken_++ % header().commands.size()];
  }
  if (!is_gone || std::exchange(reader_is_gone_, true)) return std::nullopt;
  madvise(data_.data() + kChunkBytes, data_.size() - kChunkBytes, MADV_REMOVE);
  return Command::finish;
}

}  // namespace gprof_lite::trace::queue
