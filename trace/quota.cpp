#include "trace/quota.h"

#include <functional>
#include <utility>

namespace gprof_lite::trace {

void Quota::count(const Name& name) {
  check(++names_, limits_.names, "names");
  count_text(name.text.size());
}

void Quota::count(const Problem& problem) {
  if (!problems_.emplace(problem.kind, std::hash<std::string_view>()(problem.text)).second) return;
  check(problems_.size(), limits_.problems, "different problems");
  count_text(problem.text.size());
}

bool Quota::admit(const ObjectName& name) {
  auto& objects = objects_[static_cast<std::size_t>(name.kind)];
  if (objects.size() == limits_.named_objects && !objects.contains(name.id)) return false;
  std::size_t& longest = objects[name.id];
  if (name.text.size() > longest) {
    count_text(name.text.size() - std::exchange(longest, name.text.size()));
  }
  return true;
}

void Quota::count_text(std::size_t bytes) {
  text_bytes_ += bytes;
  check(text_bytes_, limits_.text_bytes, "bytes of names");
}

void Quota::count_other_device(std::uint32_t device) {
  devices_.insert(device);
  check(devices_.size(), limits_.devices, "devices");
  last_device_ = device;
}

void Quota::check(std::size_t count, std::size_t limit, const char* what) const {
  if (count > limit) refuse_("more than " + std::to_string(limit) + ' ' + what);
}

}  // namespace gprof_lite::trace
