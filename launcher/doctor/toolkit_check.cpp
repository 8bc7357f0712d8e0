#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <tuple>

#include "launcher/doctor/checks.h"
#include "launcher/doctor/versions.h"

namespace gprof_lite::launcher::doctor {
namespace {

void compare_with_driver(const Toolkit& toolkit, int driver, std::vector<CheckResult>& problems) {
  if (driver == 0 || toolkit.cuda_version <= driver) return;
  const int major = cuda_major(toolkit.cuda_version);
  if (major > cuda_major(driver)) {
    problems.push_back({CheckStatus::failed, "toolkit_too_new",
                        "Programs that it builds will not start: \"CUDA driver version is "
                        "insufficient for CUDA runtime version\".",
                        fmt::format("Install {}, or a toolkit for CUDA {}.", driver_for(major),
                                    cuda_text(driver))});
  } else {
    problems.push_back(
        {CheckStatus::warning, "toolkit_newer",
         "The driver runs its machine code, but cannot compile its PTX: \"the provided PTX was "
         "compiled with an unsupported toolchain\".",
         "Build machine code for your GPU, with -arch=native, or update the driver."});
  }
}

void compare_with_gpu(const std::set<int>& targets, const Gpu& gpu,
                      std::vector<CheckResult>& problems) {
  const std::string name = fmt::format("{} (sm_{})", gpu.name, gpu.architecture);
  const auto above = targets.upper_bound(gpu.architecture);
  if (above == targets.begin()) {
    problems.push_back(
        {CheckStatus::failed, "gpu_too_old",
         fmt::format("It cannot build for {}: its oldest target is sm_{}.", name, *above),
         "Install an older toolkit beside it. CUDA 12 builds for sm_50 and later."});
  } else if (*std::prev(above) / 10 != gpu.architecture / 10) {
    // Machine code runs on the later GPUs of its own generation, and on no others.
    problems.push_back({CheckStatus::warning, "gpu_too_new",
                        fmt::format("It has no machine code for {}, where only programs that carry "
                                    "PTX will run. Others get \"no kernel image is available\".",
                                    name),
                        "Install a newer toolkit."});
  }
}

// The worst first.
std::vector<CheckResult> find_problems(const Toolkit& toolkit, const ProbeState& state) {
  std::vector<CheckResult> problems;
  compare_with_driver(toolkit, state.cuda_version, problems);
  std::set<int> compared;
  for (const Gpu& gpu : state.gpus) {
    if (!toolkit.architectures.empty() && compared.insert(gpu.architecture).second) {
      compare_with_gpu(toolkit.architectures, gpu, problems);
    }
  }
  if (!toolkit.on_path) {
    problems.push_back({CheckStatus::note, "nvcc_not_on_path", "It is not on PATH.",
                        fmt::format("export PATH={}:$PATH",
                                    std::filesystem::path(toolkit.nvcc).parent_path().string())});
  }
  std::ranges::sort(problems, [](const CheckResult& left, const CheckResult& right) {
    return std::tie(right.status, left.summary) < std::tie(left.status, right.summary);
  });
  return problems;
}

std::string why_versions_differ(int toolkit, int driver) {
  return fmt::format(
      "nvidia-smi says {} and nvcc {} because they are installed separately: the first is the "
      "newest CUDA that the driver supports, the second the toolkit that you build with.{}",
      cuda_text(driver), cuda_text(toolkit), toolkit < driver ? " An older toolkit is fine." : "");
}

}  // namespace

CheckResult check_toolkit(const Facts& facts) {
  if (!facts.toolkit) {
    return {CheckStatus::note, "no_nvcc",
            "There is no nvcc. PyTorch and the like bring their own CUDA, and need none.",
            "To compile CUDA code, install the CUDA toolkit and put its bin folder on PATH."};
  }
  const Toolkit& toolkit = *facts.toolkit;
  if (toolkit.cuda_version == 0) {
    return {CheckStatus::warning,
            "nvcc_failed",
            "nvcc does not report its version.",
            "Reinstall the toolkit, or put another first on PATH.",
            {fmt::format("Seen: {} --version {}", toolkit.nvcc, toolkit.failure)}};
  }

  const std::vector<CheckResult> problems = find_problems(toolkit, facts.untraced.state);
  CheckResult result = problems.empty() ? CheckResult{} : problems.front();
  result.summary = fmt::format("nvcc is from CUDA {}.{}{}", cuda_text(toolkit.cuda_version),
                               problems.empty() ? "" : " ", result.summary);
  result.details.push_back("Compiler: " + toolkit.nvcc);
  if (const int driver = facts.untraced.state.cuda_version;
      driver != 0 && driver != toolkit.cuda_version) {
    result.details.push_back(why_versions_differ(toolkit.cuda_version, driver));
  }
  for (std::size_t index = 1; index < problems.size(); ++index) {
    result.details.push_back(
        fmt::format("{} To fix that: {}", problems[index].summary, problems[index].fix));
  }
  return result;
}

}  // namespace gprof_lite::launcher::doctor
