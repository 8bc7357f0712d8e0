// As stopwatch.py, for CUDA C++.
#pragma once

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

// Says that this process has come so far, and returns once it has that lock.
inline int wait_for(const std::string& stage, const std::string& lock, int how) {
  const char* turns = std::getenv("TURNS");
  if (turns == nullptr) return -1;
  close(creat((turns + stage + std::to_string(getpid())).c_str(), 0600));
  const int file = open((turns + lock).c_str(), O_RDONLY);
  flock(file, how);
  return file;
}

inline double milliseconds() {
  return std::chrono::duration<double, std::milli>(
             std::chrono::steady_clock::now().time_since_epoch())
      .count();
}

// step(number, fixed) does one.
template <class Step>
int time_versions(int argc, char** argv, int steps, const Step& step) {
  const auto is_fixed = [argv](int index) { return std::string(argv[index]) == "fixed"; };
  for (int index = 1; index < argc; ++index) {
    for (int number = 1; number <= steps / 10; ++number) step(number, is_fixed(index));
  }
  cudaDeviceSynchronize();
  const int turn = wait_for("/ready-", "/turn", LOCK_EX);
  for (int index = 1; index < argc; ++index) {
    std::vector<double> laps;
    const double start = milliseconds();
    double last = start;
    for (int number = 1; number <= steps; ++number) {
      step(number, is_fixed(index));
      laps.push_back(milliseconds() - last);
      last += laps.back();
    }
    cudaDeviceSynchronize();
    const double end = milliseconds();
    const double mean = (end - start) / steps;
    std::sort(laps.begin(), laps.end());
    std::printf("%.4f %.4f ms a step\n", mean, end - last < mean ? laps[laps.size() / 2] : mean);
  }
  close(turn);
  wait_for("/done-", "/end", LOCK_SH);
  return cudaGetLastError() == cudaSuccess ? 0 : 1;
}
