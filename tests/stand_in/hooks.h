// What the real driver does to CUPTI behind the scenes, offered to the stand-in program.
#pragma once

#include <cupti.h>
#include <dlfcn.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <span>

#include "activities.h"
#include "gpu.h"

namespace stand_in {

// A function that is newer than any header.
inline constexpr CUpti_CallbackId kFutureId = 1500;
inline constexpr const char* kFutureName = "cudaFromTheFuture_v99000";

// The stream that is being captured, whenever one is.
inline constexpr std::uint32_t kCapturedStream = 99;

inline std::uint64_t real_time() noexcept {
  const std::chrono::nanoseconds time = std::chrono::system_clock::now().time_since_epoch();
  return static_cast<std::uint64_t>(time.count());
}

// Where the stand-in's clock starts. With REAL_CLOCK, it also catches up before each call.
inline constexpr std::uint64_t kFirstTime = 1'700'000'000'000'000'000;
inline std::uint64_t first_time() noexcept {
  if (std::getenv("REAL_CLOCK") != nullptr) return real_time();
  return std::getenv("BOOT_CLOCK") != nullptr ? 1'000'000'000'000 : kFirstTime;
}

// Where the one GPU is.
inline constexpr const char* kPciBusId = "0000:3B:00.0";

// That of the first GPU: 90 for compute capability 9.0.
inline int architecture() {
  const char* text = std::getenv("STAND_IN_GPUS");
  return text != nullptr ? std::stoi(text) : 90;
}

// The id of the one executable graph.
inline constexpr std::uint32_t kGraphId = 2;

struct Hooks {
  // What cuptiGetTimestamp answers on this thread.
  void (*set_time)(std::uint64_t nanoseconds);
  bool (*is_watched)(CUpti_CallbackDomain domain, CUpti_CallbackId id);
  // Calls the subscriber, if it enabled this callback.
  void (*call_back)(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data);
  // Appends a record, if its kind is enabled. It is complete after `running`.
  void (*record)(std::span<const std::byte> record, std::chrono::milliseconds running);
  void (*overwrite_ends)(std::uint32_t launch, std::uint64_t end);
  Activities& (*activities)();
  Gpu& (*gpu)();
};

inline constexpr const char* kHooksSymbol = "stand_in_hooks";

// Null unless the stand-in CUPTI is in the process.
inline const Hooks* find_hooks() {
  void* cupti = dlopen("libcupti.so.13", RTLD_LAZY | RTLD_NOLOAD);
  return cupti != nullptr ? static_cast<const Hooks*>(dlsym(cupti, kHooksSymbol)) : nullptr;
}

// Only if it is.
inline Gpu& gpu() {
  static Gpu& shared = find_hooks()->gpu();
  return shared;
}

}  // namespace stand_in
