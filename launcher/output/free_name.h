// Gives a finished file its name without replacing another.
#pragma once

#include <string>

namespace gprof_lite::launcher {

// A link that leads nowhere takes its name too.
bool is_taken(const std::string& name);

// If false, errno says why: EEXIST if the name is taken.
bool move_to_free_name(const std::string& path, const std::string& name);

}  // namespace gprof_lite::launcher
