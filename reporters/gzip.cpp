#include "reporters/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <new>
#include <utility>

namespace gprof_lite::reporters {

Gzip::Gzip(Write write)
    : write_(std::move(write)),
      stream_(std::make_unique<z_stream>()),
      output_(std::size_t{64} << 10, '\0') {
  constexpr int kWithGzipHeader = 16;
  constexpr int kLevel = 3;  // the highest of zlib's fast levels
  if (deflateInit2(stream_.get(), kLevel, Z_DEFLATED, MAX_WBITS + kWithGzipHeader, MAX_MEM_LEVEL,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
}

Gzip::~Gzip() { deflateEnd(stream_.get()); }

void Gzip::add(std::string_view bytes) { compress(bytes, Z_NO_FLUSH); }

void Gzip::finish() { compress("", Z_FINISH); }

void Gzip::compress(std::string_view bytes, int flush) {
  stream_->next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream_->avail_in = static_cast<uInt>(bytes.size());
  do {
    stream_->next_out = reinterpret_cast<Bytef*>(output_.data());
    stream_->avail_out = static_cast<uInt>(output_.size());
    deflate(stream_.get(), flush);
    write_(std::string_view(output_).substr(0, output_.size() - stream_->avail_out));
  } while (stream_->avail_out == 0);
}

std::string read_start(const std::string& path, std::size_t count) {
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> file(gzopen(path.c_str(), "rbe"), &gzclose);
  std::string start(count, '\0');
  const int size = file ? gzread(file.get(), start.data(), static_cast<unsigned>(count)) : 0;
  start.resize(static_cast<std::size_t>(std::max(size, 0)));
  return start;
}

}  // namespace gprof_lite::reporters
