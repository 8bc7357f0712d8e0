// What the steps of the stand-in program share.
#pragma once

#include <cstdint>
#include <istream>
#include <map>
#include <sstream>
#include <stdexcept>
#include <string>

#include "fake_cuda.h"

namespace stand_in {

using Words = std::istringstream;
using Steps = std::map<std::string, void (*)(Words&)>;

inline FakeCuda cuda;

Steps nvtx_steps();
void run_step(const std::string& step);

template <class Value = std::uint64_t>
Value next(Words& words) {
  Value value{};
  if (!(words >> value)) throw std::invalid_argument("too few words in: " + words.str());
  return value;
}

inline std::string rest(Words& words) {
  std::string text;
  std::getline(words >> std::ws, text, '\0');
  return text;
}

}  // namespace stand_in
