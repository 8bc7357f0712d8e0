#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "base/io.h"

struct z_stream_s;  // NOLINT(readability-identifier-naming): zlib's

namespace gprof_lite::reporters {

// Compresses a stream as it is written. Its owner calls finish() at the end.
class Gzip {
 public:
  explicit Gzip(Write write);
  Gzip(const Gzip&) = delete;
  Gzip& operator=(const Gzip&) = delete;
  ~Gzip();

  void add(std::string_view bytes);
  void finish();

 private:
  void compress(std::string_view bytes, int flush);

  Write write_;
  std::unique_ptr<z_stream_s> stream_;
  std::string output_;
};

// Up to that many bytes from the start of a file, which may be compressed or not.
std::string read_start(const std::string& path, std::size_t count);

}  // namespace gprof_lite::reporters
