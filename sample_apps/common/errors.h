// How a sample fails: it throws, and run_sample turns the exception into a message and a status.
#pragma once

#include <cuda_runtime_api.h>

#include <stdexcept>

namespace samples {

// A mistake on the command line.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A result that differs from the CPU's.
class CheckFailure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Throws unless `status` is cudaSuccess. `what` names the call that returned it.
void check_cuda(cudaError_t status, const char* what);

// Calls `body` and returns the exit status: 0, 2 after a UsageError, 1 after any other exception.
int run_sample(const char* name, void (*body)(int, char**), int argc, char** argv);

}  // namespace samples

#define CHECK_CUDA(call) ::samples::check_cuda((call), #call)
