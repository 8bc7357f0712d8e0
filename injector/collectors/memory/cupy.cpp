// CuPy's pool calls the MemoryHooks of the thread that uses it. Adding one takes the GIL, which a
// callback must not wait for, so Python's main thread is asked to do it. By then the first array
// exists. It is known as the driver's block that it fills.

#include "injector/collectors/memory/frameworks.h"
#include "injector/collectors/stacks/modules.h"

namespace gprof_lite::injector::memory {
namespace {

constexpr const char* kAddHooks = R"(
import sys, threading

class Hook(sys.modules["cupy.cuda.memory_hook"].MemoryHook):
    name = "gprof-lite"
    malloc_postprocess = allocated
    free_preprocess = freeing

run_thread = threading.Thread._bootstrap_inner

def run_with_hook(thread):
    Hook().__enter__()
    run_thread(thread)

Hook().__enter__()
threading.Thread._bootstrap_inner = run_with_hook
if threading.active_count() > 1:
    has_earlier_threads()
)";

using Object = void*;

struct Method {  // PyMethodDef
  const char* name;
  Object (*function)(Object self, Object arguments, Object keywords);
  int flags = 3;  // METH_VARARGS | METH_KEYWORDS
  const char* documentation = nullptr;
};

// All but the last are in the stable ABI.
struct Python {
  static Symbol find(const char* name) { return {dlsym(RTLD_DEFAULT, name)}; }

  int (*add_pending_call)(int (*)(void*), void*) = find("Py_AddPendingCall");
  Object (*build)(const char*, ...) = find("Py_BuildValue");
  Object (*get_builtins)() = find("PyEval_GetBuiltins");
  Object (*new_function)(Method*, Object, Object) = find("PyCFunction_NewEx");
  Object (*get_item)(Object, const char*) = find("PyDict_GetItemString");
  int (*set_item)(Object, const char*, Object) = find("PyDict_SetItemString");
  unsigned long long (*to_number)(Object) = find("PyLong_AsUnsignedLongLongMask");
  void (*clear_error)() = find("PyErr_Clear");
  Object (*run)(const char*, int, Object, Object, void*) = find("PyRun_StringFlags");
};

const Python* python = nullptr;
BlockLog* cupy_log = nullptr;

template <trace::BlockChange Change>
Object on_array(Object /*self*/, Object /*arguments*/, Object keywords) {
  const auto number = [keywords](const char* key) {
    Object value = keywords != nullptr ? python->get_item(keywords, key) : nullptr;
    return value != nullptr ? python->to_number(value) : 0;
  };
  trace::MemoryBlock block{.address = number("mem_ptr"),
                           .bytes = number("mem_size"),
                           .device = static_cast<std::uint8_t>(number("device_id")),
                           .change = Change,
                           .allocator = trace::Allocator::cupy};
  if (block.address == 0) block.change = trace::BlockChange::refused;
  if (block.bytes != 0) cupy_log->add_tensor(block);
  python->clear_error();
  return python->build("");
}

Object on_earlier_threads(Object /*self*/, Object /*arguments*/, Object /*keywords*/) {
  cupy_log->report(trace::ProblemKind::threads_before_cupy);
  return python->build("");
}

// If it fails, the report shows the pool's blocks, and says so.
int add_hooks(void* /*unused*/) {
  constexpr int kFileInput = 257;
  static std::array methods{Method{"allocated", on_array<trace::BlockChange::allocated>},
                            Method{"freeing", on_array<trace::BlockChange::freed>},
                            Method{"has_earlier_threads", on_earlier_threads}};
  Object globals = python->build("{sO}", "__builtins__", python->get_builtins());
  for (Method& method : methods) {
    Object function = python->new_function(&method, nullptr, nullptr);
    if (globals != nullptr && function != nullptr) python->set_item(globals, method.name, function);
  }
  if (globals != nullptr) python->run(kAddHooks, kFileInput, globals, globals, nullptr);
  python->clear_error();
  return 0;
}

}  // namespace

bool attach_to_cupy(BlockLog& log) {
  if (!stacks::find_module("/cupy/cuda/memory_hook.")) return false;
  cupy_log = &log;
  python = new Python;
  if (python->add_pending_call != nullptr && python->run != nullptr)
    python->add_pending_call(add_hooks, nullptr);
  return true;
}

}  // namespace gprof_lite::injector::memory
