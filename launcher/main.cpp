#include "launcher/cli/dispatch.h"

int main(int argc, char** argv) { return gprof_lite::launcher::dispatch(argc, argv); }
