// This process's host, and its rank in a distributed job.
#pragma once

#include <cstdint>
#include <string>

namespace gprof_lite::trace {

std::string host_name();

// From the environment variables of torchrun, MPI or Slurm; else kNoRank.
std::uint32_t own_rank();
// How many ranks that job has; else 0.
std::uint32_t job_size();

}  // namespace gprof_lite::trace
