#pragma once

namespace gprof_lite::launcher {

// Does what main's arguments ask for, prints any error, and returns the exit status.
int dispatch(int argc, char** argv);

}  // namespace gprof_lite::launcher
