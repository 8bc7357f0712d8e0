#include "common/errors.h"

#include <cstdio>
#include <exception>
#include <new>
#include <string>

namespace samples {
namespace {

constexpr int kFailureStatus = 1;
constexpr int kUsageStatus = 2;

void print_error(const char* name, const char* prefix, const char* message) {
  // Keeps the error after the output that led to it when both streams go to one file.
  std::fflush(stdout);
  std::fprintf(stderr, "%s: %s%s\n", name, prefix, message);
}

}  // namespace

void check_cuda(cudaError_t status, const char* what) {
  if (status != cudaSuccess) {
    throw std::runtime_error(std::string(what) + " failed: " + cudaGetErrorString(status) + " (" +
                             cudaGetErrorName(status) + ")");
  }
}

int run_sample(const char* name, void (*body)(int, char**), int argc, char** argv) {
  try {
    body(argc, argv);
    return 0;
  } catch (const UsageError& error) {
    print_error(name, "", error.what());
    std::fprintf(stderr, "Run %s --help for the options.\n", name);
    return kUsageStatus;
  } catch (const CheckFailure& error) {
    print_error(name, "check failed: ", error.what());
  } catch (const std::bad_alloc&) {
    print_error(name, "", "out of host memory. Try a smaller size.");
  } catch (const std::exception& error) {
    print_error(name, "", error.what());
  }
  return kFailureStatus;
}

}  // namespace samples
