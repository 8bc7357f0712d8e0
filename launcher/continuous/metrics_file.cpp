#include "launcher/continuous/metrics_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "launcher/failure.h"
#include "launcher/output/atomic_file.h"
#include "reporters/prometheus/metrics.h"

namespace gprof_lite::launcher {

MetricsFile::MetricsFile(std::string name, bool overwrite) : name_(std::move(name)) {
  const AtomicFile may_be_replaced(name_, reporters::prometheus::kSignature, overwrite);
  const Descriptor old(open(name_.c_str(), O_WRONLY | O_CLOEXEC));
  if (old && flock(old.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw Failure(Status::internal_error,
                  fmt::format("cannot write {}: another gprof-lite is writing it. Put %q{{RANK}} "
                              "or %p in the name.",
                              name_));
  }
}

void MetricsFile::write(const std::string& text) {
  if (text == written_) return;
  // Its name does not end in .prom, so the collector does not read it.
  auto next = std::make_unique<PartialFile>(name_, static_cast<std::uint32_t>(getpid()),
                                            PidBefore::last_extension);
  if (next->fd() >= 0) flock(next->fd(), LOCK_EX | LOCK_NB);
  if (next->fd() < 0 || !write_all(next->fd(), text) || !next->rename_to(name_, true))
    throw system_failure("write " + name_);
  file_ = std::move(next);
  written_ = text;
}

}  // namespace gprof_lite::launcher
