// Prints docs/nvprof-flags.md.

#include <cstdio>

#include "launcher/help.h"

int main() { return std::fputs(gprof_lite::launcher::flags_page().c_str(), stdout) < 0 ? 1 : 0; }
