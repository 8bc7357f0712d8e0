#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

namespace gprof_lite::reporters::json {

using Json = nlohmann::ordered_json;

inline Json text_or_null(std::string_view text) {
  return text.empty() ? Json() : Json(std::string(text));
}

// ASCII only, so that it reads the same under any locale and no name can act on a terminal.
inline std::string dump(const Json& value, int indent = -1) {
  return value.dump(indent, ' ', true, Json::error_handler_t::replace);
}

}  // namespace gprof_lite::reporters::json
