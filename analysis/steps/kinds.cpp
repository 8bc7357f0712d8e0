#include "analysis/steps/kinds.h"

#include "base/text.h"
#include "trace/collectives.h"

namespace gprof_lite::analysis::steps {

KernelKind kind_of(std::string_view symbol) {
  const std::string name = lower_case(symbol);
  if (trace::is_collective(symbol)) return KernelKind::communication;
  if (contains_any(name, {"elementwise", "multi_tensor_apply", "triton_poi_"}))
    return KernelKind::elementwise;
  if (contains_any(name, {"triton_red_", "triton_per_"})) return KernelKind::reduction;
  if (contains_any(name, {"fmha", "flash", "attention", "attn", "sdpa"}))
    return KernelKind::attention;
  if (contains_any(name, {"fprop", "dgrad", "wgrad", "convol", "conv1d", "conv2d", "conv3d",
                          "conv_", "winograd", "scudnn"}))
    return KernelKind::convolution;
  if (contains_any(name, {"gemm", "gemv", "nvjet", "matmul", "triton_tem_", "splitkreduce"}))
    return KernelKind::matrix;
  if (contains_any(name,
                   {"reduc", "softmax", "norm", "moments", "cupy_sum", "cupy_max", "cupy_min"}))
    return KernelKind::reduction;
  if (name.starts_with("cupy_") || name.starts_with("loop_") || name.starts_with("wrapped_"))
    return KernelKind::elementwise;
  return KernelKind::other;
}

Framework framework_of(std::string_view symbol) {
  if (contains_any(symbol,
                   {"2at6native", "triton_poi_fused", "triton_red_fused", "triton_per_fused"}))
    return Framework::pytorch;
  if (symbol.starts_with("wrapped_") ||
      (!symbol.starts_with("_Z") && contains_any(symbol, {"_fusion"})))
    return Framework::jax;
  if (contains_any(symbol, {"cudapy", "B2v1"})) return Framework::numba;
  return symbol.starts_with("cupy_") ? Framework::cupy : Framework::none;
}

bool is_optimizer(std::string_view symbol) {
  return contains_any(symbol, {"Adam", "adam_", "adamw", "Optimizer", "multi_tensor_apply"});
}

bool is_autotuning(std::string_view symbol) {
  return contains_any(symbol,
                      {"RedzoneAllocator", "redzone_checker", "DelayKernel", "xla_fp_comparison"});
}

bool is_full_precision(std::string_view symbol) {
  return contains_any(symbol, {"sgemm", "scudnn", "f32f32_f32f32_f32", "fmha_cutlassF_f32",
                               "fmha_cutlassB_f32"}) &&
         !contains_any(symbol, {"tf32", "tensorop"});
}

}  // namespace gprof_lite::analysis::steps
