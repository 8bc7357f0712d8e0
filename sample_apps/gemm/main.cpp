// Times C = 0.4*C + 0.8*A*B by cuBLAS, by a tiled kernel of our own and by a CPU BLAS.

#include <cmath>
#include <cstdio>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "common/cuda_array.h"
#include "common/errors.h"
#include "common/options.h"
#include "common/stopwatch.h"
#include "common/text.h"
#include "gemm/cpu_blas.h"
#include "gemm/cublas_gemm.h"
#include "gemm/problem.h"
#include "gemm/tiled_gemm.h"

namespace samples {
namespace {

constexpr int kMaxSize = 32768;  // The kernel indexes with int.
// An untuned BLAS could take minutes over all the runs, so the CPU starts no run after this long.
constexpr double kCpuBudgetSeconds = 1.5;

struct Settings {
  int size = 2000;
  int runs = 10;
  std::string precision = "both";
  std::string layout = "column";
  bool no_cpu_blas = false;
};

template <typename T>
void check_and_print(const Problem<T>& problem, const char* method, const std::vector<T>& c,
                     int runs, double seconds) {
  const char* const precision = std::is_same_v<T, float> ? "float" : "double";
  problem.check(c, runs, concat(method, " in ", precision));
  const double seconds_a_run = seconds / runs;
  const double operations = 2 * std::pow(problem.n(), 3);
  std::printf("%-10s %-13s %5d %12.3f %10.1f\n", precision, method, runs, seconds_a_run * 1e3,
              operations / seconds_a_run / 1e9);
}

template <typename T>
void time_on_gpu(const Problem<T>& problem, int runs, const Cublas& cublas) {
  std::vector<T> result(problem.initial_c().size());
  DeviceArray<T> a(result.size());
  DeviceArray<T> b(result.size());
  DeviceArray<T> c(result.size());
  a.upload(problem.a());
  b.upload(problem.b());
  const Operands<T> operands = problem.operands(a.data(), b.data(), c.data());

  const auto time_method = [&](const char* method, const auto& multiply) {
    // The first call loads the kernel, so it is not timed. It changes C, which then starts over.
    c.upload(problem.initial_c());
    multiply();
    c.upload(problem.initial_c());
    CHECK_CUDA(cudaDeviceSynchronize());

    const Stopwatch stopwatch;
    for (int run = 0; run < runs; ++run) {
      multiply();
    }
    CHECK_CUDA(cudaDeviceSynchronize());
    const double seconds = stopwatch.seconds();

    c.download(result);
    check_and_print(problem, method, result, runs, seconds);
  };
  time_method("cuBLAS", [&] { cublas.gemm(operands); });
  time_method("tiled kernel", [&] { launch_tiled_gemm(operands); });
}

template <typename T>
void time_on_cpu(const Problem<T>& problem, int max_runs, const CpuBlas& blas) {
  std::vector<T> c = problem.initial_c();
  const Operands<T> operands = problem.operands(problem.a().data(), problem.b().data(), c.data());
  const Stopwatch stopwatch;
  int runs = 0;
  do {
    blas.gemm(operands);
    ++runs;
  } while (runs < max_runs && stopwatch.seconds() < kCpuBudgetSeconds);
  check_and_print(problem, "CPU BLAS", c, runs, stopwatch.seconds());
}

template <typename T>
void compare_methods(const Settings& settings, const Cublas& cublas,
                     const std::optional<CpuBlas>& cpu_blas) {
  const Layout layout = settings.layout == "row" ? Layout::row_major : Layout::column_major;
  const Problem<T> problem(settings.size, layout);
  time_on_gpu(problem, settings.runs, cublas);
  if (cpu_blas) {
    time_on_cpu(problem, settings.runs, *cpu_blas);
  }
}

std::optional<CpuBlas> find_and_name_cpu_blas() {
  const std::optional<CpuBlas> blas = CpuBlas::find();
  if (blas) {
    std::printf("CPU BLAS: %s\n", blas->library());
  } else {
    std::printf("No CPU BLAS found, so only the GPU is timed. Install OpenBLAS to compare.\n");
  }
  return blas;
}

void run(int argc, char** argv) {
  Settings settings;
  OptionParser parser("gemm",
                      "Times C = 0.4*C + 0.8*A*B by cuBLAS, by a tiled kernel and by a CPU BLAS if "
                      "one is installed.\nEach GPU method gets one warm-up run first.");
  parser.add_integer("--size", settings.size, 1, kMaxSize, "Rows and columns of each matrix");
  parser.add_integer("--runs", settings.runs, 1, 100'000, "Timed runs of each method");
  parser.add_choice("--precision", settings.precision, {"float", "double", "both"}, "Entry type");
  parser.add_choice("--layout", settings.layout, {"row", "column"}, "Row- or column-major storage");
  parser.add_flag("--no-cpu-blas", settings.no_cpu_blas, "Time only the GPU");
  if (!parser.parse(argc, argv)) {
    return;
  }

  std::printf("C = 0.4*C + 0.8*A*B on %d x %d %s-major matrices.\n", settings.size, settings.size,
              settings.layout.c_str());
  // Starts the runtime before cuBLAS does, because its errors say better why there is no GPU.
  CHECK_CUDA(cudaSetDevice(0));
  const Cublas cublas;
  const auto cpu_blas = settings.no_cpu_blas ? std::nullopt : find_and_name_cpu_blas();

  std::printf("%-10s %-13s %5s %12s %10s\n", "Precision", "Method", "Runs", "ms/run", "GFLOP/s");
  if (settings.precision != "double") {
    compare_methods<float>(settings, cublas, cpu_blas);
  }
  if (settings.precision != "float") {
    compare_methods<double>(settings, cublas, cpu_blas);
  }
  const std::size_t lines = checked_lines(settings.size);
  std::printf("Check passed: %zu entries of each result match plain CPU code.\n", lines * lines);
}

}  // namespace
}  // namespace samples

int main(int argc, char** argv) { return samples::run_sample("gemm", samples::run, argc, argv); }
