// As stopwatch.py, for CUDA C++.
#pragma once

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>

// loop(steps, fixed) does that many steps.
template <class Loop>
int time_versions(int argc, char** argv, int steps, const Loop& loop) {
  const auto is_fixed = [argv](int index) { return std::string(argv[index]) == "fixed"; };
  for (int index = 1; index < argc; ++index) loop(steps / 10, is_fixed(index));
  cudaDeviceSynchronize();
  if (const char* turns = std::getenv("TURNS")) {
    const std::string folder = turns;
    close(creat((folder + "/ready-" + std::to_string(getpid())).c_str(), 0600));
    flock(open((folder + "/lock").c_str(), O_RDONLY), LOCK_EX);
  }
  for (int index = 1; index < argc; ++index) {
    const auto start = std::chrono::steady_clock::now();
    loop(steps, is_fixed(index));
    cudaDeviceSynchronize();
    const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
    std::printf("%.4f ms a step\n", time.count() / steps);
  }
  return cudaGetLastError() == cudaSuccess ? 0 : 1;
}
