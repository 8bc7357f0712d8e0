#include "launcher/collect/object_namer.h"

namespace gprof_lite::launcher {

using trace::ObjectKind;

ObjectPatterns::ObjectPatterns(const Options& options) {
  constexpr auto kWithId = NamePattern::Id::allowed;
  if (options.process_name) process.emplace(*options.process_name, "--process-name");
  if (options.context_name) context.emplace(*options.context_name, "--context-name", kWithId);
  if (options.stream_name) stream.emplace(*options.stream_name, "--stream-name", kWithId);
}

void ObjectNamer::add(const trace::ProcessStart& start) {
  pid_ = start.pid;
  if (patterns_.process) {
    emit_({patterns_.process->for_pid(pid_), {pid_, 0, 0}, ObjectKind::process});
  }
}

void ObjectNamer::add(const trace::ObjectName& name) {
  if (name.kind != ObjectKind::context && name.kind != ObjectKind::stream) {
    emit_(name);
  } else if (Object* object = find(name.kind, name.id[name.kind == ObjectKind::context ? 1 : 2])) {
    object->name = name.text;
    if (object->id) emit_({name.text, *object->id, name.kind});
  }
}

void ObjectNamer::note_queue(const trace::Queue& queue) {
  last_ = queue;
  set_full_id(ObjectKind::context, queue.context, {queue.device, queue.context, 0},
              patterns_.context);
  set_full_id(ObjectKind::stream, queue.stream, {queue.device, queue.context, queue.stream},
              patterns_.stream);
}

void ObjectNamer::set_full_id(ObjectKind kind, std::uint32_t own_id,
                              std::array<std::uint32_t, 3> id,
                              const std::optional<NamePattern>& pattern) {
  Object* object = find(kind, own_id);
  if (object == nullptr || object->id) return;
  object->id = id;
  if (!object->name && pattern) object->name = pattern->for_pid(pid_, own_id);
  if (object->name) emit_({*object->name, id, kind});
}

ObjectNamer::Object* ObjectNamer::find(ObjectKind kind, std::uint32_t own_id) {
  const std::pair key(kind, own_id);
  return objects_.size() < kMaxObjects || objects_.contains(key) ? &objects_[key] : nullptr;
}

}  // namespace gprof_lite::launcher
