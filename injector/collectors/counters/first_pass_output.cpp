#include "injector/collectors/counters/first_pass_output.h"

#include <algorithm>
#include <chrono>
#include <string_view>
#include <thread>
#include <utility>

namespace gprof_lite::injector::counters {
namespace {

// A thread that has locked `stdout` must find the same stream there when it unlocks it.
void replace_stdout(std::FILE* old, std::FILE* with) {
  constexpr int kTries = 100;
  for (int tries = 0; tries < kTries && stdout == old; ++tries) {
    if (ftrylockfile(old) == 0) {
      stdout = with;
      funlockfile(old);
    } else {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }
}

// The bytes of the first pass's text. Passes that print times or race differ in their length, but
// seldom in their number of lines.
std::size_t first_pass_bytes(std::string_view text, std::size_t passes) {
  const std::size_t bytes = text.size() / passes;
  if (text.size() % passes == 0 && text.starts_with(text.substr(bytes))) return bytes;
  const auto lines = static_cast<std::size_t>(std::ranges::count(text, '\n'));
  std::size_t end = 0;
  for (std::size_t line = 0; line * passes < lines; ++line) end = text.find('\n', end) + 1;
  return lines > 0 ? end : text.size();
}

}  // namespace

void FirstPassOutput::begin(const CUpti_ModuleResourceData* module) {
  if (launching_thread_ != pthread_self() && may_print(module)) redirect_stdout();
}

bool FirstPassOutput::may_print(const CUpti_ModuleResourceData* module) {
  if (module == nullptr || module->pCubin == nullptr) return true;
  const auto [known, is_new] = printing_modules_.try_emplace(module->moduleId);
  if (is_new) {
    const std::string_view code(module->pCubin, module->cubinSize);
    known->second = code.find("vprintf") != std::string_view::npos;
  }
  return known->second;
}

void FirstPassOutput::redirect_stdout() {
  if (filter_ == nullptr) {
    filter_ = fopencookie(this, "w", {.write = write});
    if (filter_ == nullptr) return;
    std::setvbuf(filter_, nullptr, _IONBF, 0);
  }
  launching_thread_ = pthread_self();
  if (stdout == filter_) return;
  original_ = stdout;
#ifdef __GLIBC__
  filter_->_fileno = fileno(original_);
#endif
  replace_stdout(original_, filter_);
}

void FirstPassOutput::end(std::size_t passes) {
  if (launching_thread_.exchange({}) != pthread_self()) return;
  replace_stdout(filter_, original_);
  const std::string text = std::exchange(buffered_, {});
  std::fwrite(text.data(), 1, first_pass_bytes(text, std::max<std::size_t>(passes, 1)), original_);
}

ssize_t FirstPassOutput::write(void* self, const char* bytes, std::size_t size) noexcept {
  FirstPassOutput& output = *static_cast<FirstPassOutput*>(self);
  if (output.launching_thread_ == pthread_self()) {
    try {
      output.buffered_.append(bytes, size);
    } catch (const std::bad_alloc&) {
      return 0;
    }
    return static_cast<ssize_t>(size);
  }
  // That thread's fflush would find nothing in our stream.
  const std::size_t written = std::fwrite(bytes, 1, size, output.original_);
  std::fflush(output.original_);
  return static_cast<ssize_t>(written);
}

}  // namespace gprof_lite::injector::counters
