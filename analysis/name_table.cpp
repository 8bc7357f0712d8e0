#include "analysis/name_table.h"

#include <algorithm>

#include "analysis/names.h"
#include "base/text.h"
#include "trace/api_names.h"

namespace gprof_lite::analysis {

void ObjectNames::add(const trace::ObjectName& name) {
  const auto [first, second, third] = name.id;
  switch (name.kind) {
    case trace::ObjectKind::thread:
      if (const auto old = threads_.find(second);
          old != threads_.end() && --threads_named_[old->second] == 0) {
        threads_named_.erase(old->second);
      }
      ++threads_named_[threads_[second] = name.text];
      break;
    case trace::ObjectKind::device:
      assigned_[{first, 0, 0}] = name.text;
      break;
    case trace::ObjectKind::context:
      assigned_[{first, second, 0}] = name.text;
      longest_context_ = std::max(longest_context_, name.text.size());
      break;
    case trace::ObjectKind::stream:
      assigned_[{first, second, third}] = name.text;
      longest_stream_ = std::max(longest_stream_, name.text.size());
      break;
    case trace::ObjectKind::process:
    case trace::ObjectKind::unknown:
      break;
  }
}

std::string ObjectNames::device(std::uint32_t id) const {
  const auto assigned = assigned_.find({id, 0, 0});
  const auto model = models_.find(id);
  if (assigned == assigned_.end() && model == models_.end()) return std::to_string(id);
  const std::string& name = assigned != assigned_.end() ? assigned->second : model->second;
  return std::string(first_bytes(name + " (" + std::to_string(id) + ")", kLongestLabel));
}

std::string ObjectNames::context(std::uint32_t device, std::uint32_t context) const {
  return name_or({device, context, 0}, context);
}

std::string ObjectNames::stream(const trace::Queue& queue) const {
  return name_or({queue.device, queue.context, queue.stream}, queue.stream);
}

std::string_view ObjectNames::thread(std::uint32_t id) const {
  const auto name = threads_.find(id);
  return name != threads_.end() ? std::string_view(name->second) : "";
}

std::string ObjectNames::thread_label(std::uint32_t id) const {
  const std::string name(thread(id));
  if (name.empty()) return "Thread " + std::to_string(id);
  return threads_named_.at(name) > 1 ? name + " (" + std::to_string(id) + ")" : name;
}

std::string ObjectNames::name_or(const Id& id, std::uint32_t number) const {
  // nvprof keeps the three kinds in one table, so a number 0 gets the name of its device or
  // context.
  if (id[1] == 0 && id[2] == 0) return device(id[0]);
  const auto name = assigned_.find(id);
  return name != assigned_.end() ? name->second : std::to_string(number);
}

void NameTable::add(const trace::ApiName& name) {
  functions_[Operation::call(name.function)] = api_name(name.function, text(name.name));
}

const std::string& NameTable::function_name(trace::ApiFunction function) const {
  const auto [entry, is_new] = functions_.try_emplace(Operation::call(function));
  if (is_new) entry->second = api_name(function, trace::callback_name(function));
  return entry->second;
}

}  // namespace gprof_lite::analysis
