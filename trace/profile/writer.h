// Saves one process's events as nvprof's SQLite database, schema 26, plus tables of our own.
#pragma once

#include <memory>
#include <string>

#include "trace/profile/error.h"
#include "trace/stream.h"

namespace gprof_lite::trace {

// Inserts events as they arrive, in bounded memory. Any function may throw ProfileError, after
// which the writer may only be destroyed.
class ProfileWriter : public EventSink {
 public:
  // Completes the file and closes it. Without this it is not a profile.
  virtual void finish() = 0;
};

// `path` names an empty file, which the caller has made and will rename or remove. No other file is
// made beside it.
std::unique_ptr<ProfileWriter> start_profile(const std::string& path);

}  // namespace gprof_lite::trace
