#include "launcher/cli/name_pattern.h"

#include <fmt/format.h>

#include "base/environment.h"
#include "launcher/failure.h"
#include "trace/identity.h"

namespace gprof_lite::launcher {

NamePattern::NamePattern(std::string_view pattern, std::string_view option, Id id) {
  for (std::string_view rest = pattern; !rest.empty();) {
    std::size_t used = 2;
    if (rest.front() != '%') {
      pieces_.back() += rest.front();
      used = 1;
    } else if (rest.starts_with("%%")) {
      pieces_.back() += '%';
    } else if (rest.starts_with("%p") || (id == Id::allowed && rest.starts_with("%i"))) {
      placeholders_ += rest[1];
      pieces_.emplace_back();
    } else if (rest.starts_with("%h")) {
      pieces_.back() += trace::host_name();
    } else if (const std::size_t close = rest.find('}');
               rest.starts_with("%q{") && close != std::string_view::npos && close > 3) {
      const std::string name(rest.substr(3, close - 3));
      const std::optional<std::string> value = environment_variable(name.c_str());
      if (!value) {
        throw Failure(
            Status::internal_error,
            fmt::format("{} names the environment variable {}, which is not set.", option, name));
      }
      pieces_.back() += *value;
      used = close + 1;
    } else {
      throw bad_option(
          "{} has \"{}\" in \"{}\". The placeholders are %p, %h, %q{{VAR}} and %% for a percent "
          "sign.",
          option, rest.substr(0, 2), pattern);
    }
    rest.remove_prefix(used);
  }
}

std::string NamePattern::for_pid(std::uint32_t pid, std::uint32_t id) const {
  std::string name = pieces_.front();
  for (std::size_t index = 0; index < placeholders_.size(); ++index) {
    name.append(std::to_string(placeholders_[index] == 'p' ? pid : id)).append(pieces_[index + 1]);
  }
  return name;
}

}  // namespace gprof_lite::launcher
