#pragma once

#include <memory>
#include <string>

#include "launcher/output/partial_file.h"

namespace gprof_lite::launcher {

// A file for node_exporter's textfile collector, which is replaced whole, again and again. The
// latest one stays locked, so that a second launcher with the same name is refused.
class MetricsFile {
 public:
  // Both throw Failure.
  MetricsFile(std::string name, bool overwrite);
  void write(const std::string& text);

 private:
  std::string name_;
  std::string written_;
  std::unique_ptr<PartialFile> file_;
};

}  // namespace gprof_lite::launcher
