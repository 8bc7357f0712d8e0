#pragma once

#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

#include "injector/transport/event_queue.h"
#include "injector/transport/thread_log.h"

namespace gprof_lite::injector {

// Gives the program's threads their ids and names in events. On the sender thread.
//
// An id is the thread's Linux id. But a thread that takes over the stack and the name of one that
// has exited takes its id too, so that a thread for each request does not mean a table for each.
class ThreadIds {
 public:
  // Sends the name of a thread that is new.
  std::uint32_t id_of(const ThreadLog::Thread& thread, EventQueue& events) {
    if (thread.linux_id != last_.linux_id || thread.handle != last_.handle) look_up(thread, events);
    return last_id_;
  }

  // Replaces the system's name. If the thread has no event yet, that happens at its first.
  void rename(std::uint32_t linux_id, std::string_view name, EventQueue& events);

 private:
  void look_up(const ThreadLog::Thread& thread, EventQueue& events);

  ThreadLog::Thread last_{};
  std::uint32_t last_id_ = 0;
  std::map<std::pair<pthread_t, ThreadLog::Thread::Name>, std::uint32_t> ids_;
  std::unordered_set<std::uint32_t> taken_;
  std::unordered_map<std::uint32_t, std::uint32_t> by_linux_id_;
  std::unordered_map<std::uint32_t, std::string> names_of_unseen_;
};

}  // namespace gprof_lite::injector
