#include "injector/transport/thread_ids.h"

#include <unistd.h>

namespace gprof_lite::injector {
namespace {

// A bound for a program that keeps creating threads.
constexpr std::size_t kMaxThreadIds = std::size_t{1} << 16;
// Linux reuses its ids, which are all below this.
constexpr std::uint32_t kLinuxIds = 1U << 22;

void send_thread_name(std::uint32_t id, std::string_view name, EventQueue& events) {
  events.add_essential(trace::ObjectName{
      name, {static_cast<std::uint32_t>(getpid()), id, 0}, trace::ObjectKind::thread});
}

}  // namespace

void ThreadIds::look_up(const ThreadLog::Thread& thread, EventQueue& events) {
  last_ = thread;
  last_id_ = thread.linux_id;
  if (const auto known = ids_.find({thread.handle, thread.name}); known != ids_.end()) {
    last_id_ = known->second;
  } else {
    while (taken_.contains(last_id_)) last_id_ += kLinuxIds;
    if (ids_.size() == kMaxThreadIds) return;
    taken_.insert(last_id_);
    ids_[{thread.handle, thread.name}] = last_id_;
    send_thread_name(last_id_, thread.name.data(), events);
  }
  if (by_linux_id_.size() == kMaxThreadIds) by_linux_id_.clear();
  by_linux_id_[thread.linux_id] = last_id_;
  if (const auto name = names_of_unseen_.extract(thread.linux_id))
    send_thread_name(last_id_, name.mapped(), events);
}

void ThreadIds::rename(std::uint32_t linux_id, std::string_view name, EventQueue& events) {
  if (const auto known = by_linux_id_.find(linux_id); known != by_linux_id_.end())
    return send_thread_name(known->second, name, events);
  if (names_of_unseen_.size() == kMaxThreadIds) names_of_unseen_.clear();
  names_of_unseen_[linux_id] = name;
}

}  // namespace gprof_lite::injector
