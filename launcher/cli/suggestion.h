#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace gprof_lite::launcher {

// True if it starts with "-", or with a dash that a word processor or a web page put in its place.
bool looks_like_option(std::string_view word);

// The option that a mistyped word most likely means, if any is close.
std::optional<std::string> suggest_option(std::string_view word);

}  // namespace gprof_lite::launcher
