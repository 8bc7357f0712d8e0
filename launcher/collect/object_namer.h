#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "launcher/cli/name_pattern.h"
#include "launcher/cli/options.h"
#include "trace/events.h"

namespace gprof_lite::launcher {

// --process-name, --context-name and --stream-name.
struct ObjectPatterns {
  // Throws Failure.
  explicit ObjectPatterns(const Options& options);

  std::optional<NamePattern> process;
  std::optional<NamePattern> context;
  std::optional<NamePattern> stream;
};

// Gives one process's contexts and streams their names, from NVTX or else from the options. A name
// must say which device and context its object belongs to, which is known only from its first work.
class ObjectNamer {
 public:
  using Emit = std::function<void(const trace::ObjectName&)>;
  ObjectNamer(const ObjectPatterns& patterns, Emit emit)
      : patterns_(patterns), emit_(std::move(emit)) {}

  void add(const trace::ProcessStart& start);
  // From the injector, with only the object's own id filled in.
  void add(const trace::ObjectName& name);

  // For every kernel, copy and memset.
  void note_gpu_work(const trace::Queue& queue) {
    if (queue.stream != last_.stream || queue.context != last_.context) note_queue(queue);
  }

 private:
  // Programs may create any number of streams. Those beyond this many keep their numbers.
  static constexpr std::size_t kMaxObjects = std::size_t{1} << 16;

  struct Object {
    std::optional<std::array<std::uint32_t, 3>> id;
    std::optional<std::string> name;
  };

  void note_queue(const trace::Queue& queue);
  void set_full_id(trace::ObjectKind kind, std::uint32_t own_id, std::array<std::uint32_t, 3> id,
                   const std::optional<NamePattern>& pattern);
  Object* find(trace::ObjectKind kind, std::uint32_t own_id);

  const ObjectPatterns& patterns_;
  Emit emit_;
  std::uint32_t pid_ = 0;
  trace::Queue last_{UINT32_MAX, UINT32_MAX, UINT32_MAX};
  std::map<std::pair<trace::ObjectKind, std::uint32_t>, Object> objects_;
};

}  // namespace gprof_lite::launcher
