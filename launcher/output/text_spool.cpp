#include "launcher/output/text_spool.h"

#include "launcher/failure.h"

namespace gprof_lite::launcher {

void TextSpool::append(std::string_view bytes) {
  if (write_to_file(bytes)) {
    texts_.back().push_back({.offset = file_bytes_, .size = bytes.size()});
    file_bytes_ += bytes.size();
  } else {
    texts_.back().push_back({.in_memory = std::string(bytes)});
  }
}

// A write that failed may have moved the end of the file, so none follows it.
bool TextSpool::write_to_file(std::string_view bytes) {
  if (!file_ && !failed_) file_ = make_unnamed_file();
  failed_ = failed_ || !file_ || !write_all(file_.get(), bytes);
  return !failed_;
}

void TextSpool::print(std::size_t text, const Write& write) const {
  for (const Piece& piece : texts_[text]) {
    std::string bytes(piece.size, '\0');
    if (!read_all_at(file_.get(), std::as_writable_bytes(std::span(bytes)), piece.offset)) {
      throw system_failure("read a temporary file");
    }
    write(piece.size > 0 ? bytes : piece.in_memory);
  }
}

}  // namespace gprof_lite::launcher
