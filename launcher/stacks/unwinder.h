#pragma once

#include "launcher/stacks/symbols.h"

#ifdef GPROF_LITE_LIBDW
#include <elfutils/libdwfl.h>

namespace gprof_lite::launcher::stacks {

// Unwinds the copy of a stack that a sample holds.
struct Symbols::Unwinder {
  Unwound unwind(Symbols& symbols, const trace::RawSample& sample, bool up_to_interpreter);

 private:
  Unwound attempt();
  static bool read_word(Dwfl* session, Dwarf_Addr address, Dwarf_Word* word, void* self);
  static bool set_registers(Dwfl_Thread* thread, void* self);
  static int add_frame(Dwfl_Frame* frame, void* self);

  bool is_attached_ = false;
  // The rest is about the sample in hand.
  Symbols* symbols_ = nullptr;
  const trace::RawSample* sample_ = nullptr;
  bool up_to_interpreter_ = false;
  Dwarf_Word frame_pointer_ = 0;
  Unwound result_;
};

}  // namespace gprof_lite::launcher::stacks
#else
struct gprof_lite::launcher::stacks::Symbols::Unwinder {};
#endif
