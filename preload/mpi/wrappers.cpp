// The library that --annotate-mpi preloads. It puts an NVTX range around each call in calls.inc.
//
// MPICH's handles are integers and Open MPI's are pointers, but on x86-64 and Arm either takes one
// register or one word of the stack. So passing words along serves both, and needs no mpi.h.

#include <dlfcn.h>
#include <link.h>
#include <nvtx3/nvToolsExt.h>

#include <array>
#include <atomic>
#include <climits>
#include <cstdint>
#include <cstdio>

#include "trace/collectives.h"

namespace gprof_lite::preload {
namespace {

using Word = std::uintptr_t;

// C; mpif.h and `use mpi`; and `use mpi_f08`, where MPICH's calls with buffers go through C
// instead.
constexpr int kBindings = 3;
constexpr const char* kSuffixes[kBindings] = {"", "_", "_f08_"};

enum Function : std::uint8_t {
#define CALL(c_name, c_count, fortran_name, fortran_count) fortran_name,
#include "calls.inc"
#undef CALL
};

constexpr char kNames[][28] = {
#define CALL(c_name, ...) #c_name,
#include "calls.inc"
#undef CALL
};

std::atomic<void*> originals[std::size(kNames) * kBindings];
// An index of those. Passing it here, not as an argument, makes each wrapper two stores and a jump.
[[gnu::tls_model("initial-exec")]] thread_local int called = 0;
[[gnu::tls_model("initial-exec")]] thread_local const void* called_from = nullptr;

struct LoadedLibrary {
  int skip;
  std::array<char, PATH_MAX> path;
};

// Only copies the path, since dlopen inside this callback could deadlock.
int copy_path(dl_phdr_info* info, std::size_t /*size*/, void* wanted) {
  auto& library = *static_cast<LoadedLibrary*>(wanted);
  if (library.skip-- > 0) return 0;
  std::snprintf(library.path.data(), library.path.size(), "%s", info->dlpi_name);
  return 1;
}

bool is_ours(const void* address) {
  Dl_info found{};
  Dl_info own{};
  return dladdr(address, &found) != 0 && dladdr(reinterpret_cast<void*>(&is_ours), &own) != 0 &&
         found.dli_fbase == own.dli_fbase;
}

// In that library or those that it needs.
void* find_from(const char* library, const char* symbol) {
  void* handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
  if (handle == nullptr) return nullptr;
  // The handle is then kept, so that the function stays loaded.
  if (void* found = dlsym(handle, symbol); found != nullptr && !is_ours(found)) return found;
  dlclose(handle);
  return nullptr;
}

// RTLD_NEXT misses an MPI that came with dlopen and RTLD_LOCAL, as mpi4py's does. There may be
// several of those, so the caller's own comes first.
void* find_original(const char* symbol, const void* caller) {
  if (void* next = dlsym(RTLD_NEXT, symbol)) return next;
  if (Dl_info own{}; dladdr(caller, &own) != 0) {
    if (void* found = find_from(own.dli_fname, symbol)) return found;
  }
  for (int index = 1;; ++index) {
    LoadedLibrary library{index};
    if (dl_iterate_phdr(copy_path, &library) == 0) return nullptr;
    if (void* found = find_from(library.path.data(), symbol)) return found;
  }
}

void* original_of(int wrapper, const void* caller) {
  if (void* known = originals[wrapper]) return known;
  char symbol[sizeof kNames[0] + 8];
  const int binding = wrapper % kBindings;
  std::snprintf(symbol, sizeof symbol, "%s%s", kNames[wrapper / kBindings], kSuffixes[binding]);
  for (char& letter : symbol) {
    if (letter == '\0' || binding == 0) break;
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  void* found = originals[wrapper] = find_original(symbol, caller);
  dlerror();
  if (found == nullptr) {
    std::fprintf(stderr,
                 "======== Error: the program called %s, but has loaded no MPI library. Leave out "
                 "--annotate-mpi.\n",
                 symbol);
  }
  return found;
}

std::atomic<nvtxDomainHandle_t> domain;
// A Fortran binding or a collective may call other functions of MPI, which get no range.
[[gnu::tls_model("initial-exec")]] thread_local int depth = 0;

void push(const char* name) {
  if (depth++ > 0) return;
  if (domain == nullptr) domain = nvtxDomainCreateA(trace::kMpiDomain);
  nvtxEventAttributes_t attributes{};
  attributes.version = NVTX_VERSION;
  attributes.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
  attributes.messageType = NVTX_MESSAGE_TYPE_ASCII;
  attributes.message.ascii = name;
  nvtxDomainRangePushEx(domain, &attributes);
}

void pop() {
  if (--depth == 0) nvtxDomainRangePop(domain);
}

// A Fortran caller ignores the result.
template <class... Words>
[[gnu::noinline]] int call(Words... words) {
  constexpr int kFailure = 1;
  const int wrapper = called;
  void* original = original_of(wrapper, called_from);
  if (original == nullptr) return kFailure;
  push(kNames[wrapper / kBindings]);
  const int result = reinterpret_cast<int (*)(Words...)>(original)(words...);
  pop();
  return result;
}

}  // namespace

#define WORDS_0(type)
#define WORDS_1(type) type w1
#define WORDS_2(type) WORDS_1(type), type w2
#define WORDS_3(type) WORDS_2(type), type w3
#define WORDS_4(type) WORDS_3(type), type w4
#define WORDS_5(type) WORDS_4(type), type w5
#define WORDS_6(type) WORDS_5(type), type w6
#define WORDS_7(type) WORDS_6(type), type w7
#define WORDS_8(type) WORDS_7(type), type w8
#define WORDS_9(type) WORDS_8(type), type w9
#define WORDS_10(type) WORDS_9(type), type w10
#define WORDS_11(type) WORDS_10(type), type w11
#define WORDS_12(type) WORDS_11(type), type w12
#define WORDS_13(type) WORDS_12(type), type w13

#define WRAPPER(symbol, count, function, binding)                             \
  extern "C" [[gnu::visibility("default")]] int symbol(WORDS_##count(Word)) { \
    called = ((function) * kBindings) + (binding);                            \
    called_from = __builtin_return_address(0);                                \
    return call(WORDS_##count());                                             \
  }
#define CALL(c_name, c_count, fortran_name, fortran_count) \
  WRAPPER(c_name, c_count, fortran_name, 0)                \
  WRAPPER(fortran_name##_, fortran_count, fortran_name, 1) \
  WRAPPER(fortran_name##_f08_, fortran_count, fortran_name, 2)
#include "calls.inc"

}  // namespace gprof_lite::preload
