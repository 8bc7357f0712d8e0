#include "trace/wire.h"

namespace gprof_lite::trace {
namespace {

void append(Bytes bytes, std::vector<std::byte>& out) {
  out.insert(out.end(), bytes.begin(), bytes.end());
}

}  // namespace

void encode_signature(std::vector<std::byte>& out) {
  append(std::as_bytes(std::span(kSignature)), out);
}

void encode(const Name& name, std::vector<std::byte>& out) {
  const std::string_view text = name.text.substr(0, kMaxNameBytes);
  const auto length = static_cast<std::uint32_t>(text.size());
  out.push_back(wire_tag<Name>());
  append(std::as_bytes(std::span(&length, 1)), out);
  append(std::as_bytes(std::span(text)), out);
}

std::size_t Decoder::read(Bytes bytes, Name& name) {
  std::uint32_t length = 0;
  if (bytes.size() < sizeof length) return 0;
  std::memcpy(&length, bytes.data(), sizeof length);
  if (length > kMaxNameBytes) throw WireError("a name longer than 1 MiB");
  if (bytes.size() < sizeof length + length) return 0;
  name.text = {reinterpret_cast<const char*>(bytes.data()) + sizeof length, length};
  ++names_;
  return sizeof length + length;
}

void Decoder::check_signature(Bytes bytes) {
  if (std::memcmp(bytes.data(), kSignature.data(), kSignature.size()) != 0) {
    throw WireError("data from another version of the injection library");
  }
  signed_ = true;
}

}  // namespace gprof_lite::trace
