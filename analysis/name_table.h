// Stores the names that a stream of events defines.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "analysis/summary/tally.h"
#include "trace/stream.h"

namespace gprof_lite::analysis {

// The printed names of devices, contexts, streams and threads. The last name assigned wins.
class ObjectNames {
 public:
  void add_device(std::uint32_t id, std::string_view model) { models_[id] = model; }
  void add(const trace::ObjectName& name);

  [[nodiscard]] const std::map<std::uint32_t, std::string>& models() const { return models_; }

  // "NAME (ID)", or the number of a device that was never described.
  [[nodiscard]] std::string device(std::uint32_t id) const;
  // The name, or else the number.
  [[nodiscard]] std::string context(std::uint32_t device, std::uint32_t context) const;
  [[nodiscard]] std::string stream(const trace::Queue& queue) const;
  // Empty if it has no name.
  [[nodiscard]] std::string_view thread(std::uint32_t id) const;
  // Tells it from the others: its name, with its id if another has that name too.
  [[nodiscard]] std::string thread_label(std::uint32_t id) const;

  [[nodiscard]] std::size_t longest_context() const { return longest_context_; }
  [[nodiscard]] std::size_t longest_stream() const { return longest_stream_; }

 private:
  using Id = std::array<std::uint32_t, 3>;
  [[nodiscard]] std::string name_or(const Id& id, std::uint32_t number) const;

  std::map<std::uint32_t, std::string> models_;
  std::map<Id, std::string> assigned_;
  std::map<std::uint32_t, std::string> threads_;
  std::map<std::string, std::size_t> threads_named_;
  std::size_t longest_context_ = 0;
  std::size_t longest_stream_ = 0;
};

// The base of every sink that needs names.
class NameTable : public trace::EventSink {
 public:
  using EventSink::add;
  void add(const trace::Name& name) override { names_.emplace_back(name.text); }
  void add(const trace::Device& device) override {
    objects_.add_device(device.id, text(device.name));
  }
  void add(const trace::ObjectName& name) override { objects_.add(name); }
  void add(const trace::ApiName& name) override;

  [[nodiscard]] const std::string& text(trace::NameId id) const { return names_[id]; }
  [[nodiscard]] const std::string& function_name(trace::ApiFunction function) const;
  [[nodiscard]] const ObjectNames& objects() const { return objects_; }

 private:
  std::vector<std::string> names_{""};
  ObjectNames objects_;
  mutable std::unordered_map<Operation, std::string, Operation::Hash> functions_;
};

}  // namespace gprof_lite::analysis
