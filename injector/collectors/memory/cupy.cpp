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

users_own = threading._profile_hook

def in_new_thread(*event):
    sys.setprofile(users_own)
    Hook().__enter__()
    if users_own:
        users_own(*event)

Hook().__enter__()
threading.setprofile(in_new_thread)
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

// If it fails, the report shows the pool's blocks, and says so.
int add_hooks(void* /*unused*/) {
  constexpr int kFileInput = 257;
  static Method allocated{"allocated", on_array<trace::BlockChange::allocated>};
  static Method freeing{"freeing", on_array<trace::BlockChange::freed>};
  Object globals = python->build("{sOsNsN}", "__builtins__", python->get_builtins(), allocated.name,
                                 python->new_function(&allocated, nullptr, nullptr), freeing.name,
                                 python->new_function(&freeing, nullptr, nullptr));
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
