// Saves one process's events as nvprof's SQLite database, schema 26, plus tables of our own.
#pragma once

#include <memory>
#include <string>

#include "base/descriptor.h"
#include "trace/profile/error.h"
#include "trace/stream.h"

namespace gprof_lite::trace {

// Inserts events as they arrive, in bounded memory. Any function may throw ProfileError, after
// which the writer may only be destroyed.
//
// Until it is finished, the file is a profile of the events before the last checkpoint, whenever
// the writer is killed. It reads with the problem `unfinished_profile`, and nvprof refuses it.
class ProfileWriter : public EventSink {
 public:
  virtual void checkpoint() = 0;
  // No event may follow.
  virtual void finish() = 0;
};

// `path` names an empty file, which the caller has made and will rename or remove. No other file is
// made beside it. Only `with_stacks` is an ApiCall's stack saved.
std::unique_ptr<ProfileWriter> start_profile(const std::string& path, bool with_stacks = false);

// Adds what only the end of the run shows to a finished profile that has a provisional RunEnd. The
// file is open for reading and writing. Throws ProfileError.
void amend_profile(Descriptor file, const RunEnd& run, bool is_bystander);

}  // namespace gprof_lite::trace
