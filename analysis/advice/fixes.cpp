#include "analysis/advice/fixes.h"

namespace gprof_lite::analysis::advice {
namespace {

using enum steps::Framework;

struct FrameworkFix {
  steps::Framework framework;
  std::string_view rule;
  std::string_view text;
};

constexpr FrameworkFix kFrameworkFixes[] = {
    {pytorch, "idle_gaps",
     "For data loading, raise the DataLoader's num_workers or make the Dataset faster. Move other "
     "host work to a thread, or do it after queueing the next step."},
    {pytorch, "scalar_reads",
     "Each .item(), .cpu(), .tolist(), print or `if tensor` waits for the GPU. Keep values as "
     "tensors "
     "(torch.stack, torch.where, += loss.detach()), and read them once every many steps."},
    {pytorch, "full_precision",
     "Run the forward pass under torch.autocast(\"cuda\", torch.bfloat16), or call "
     "torch.set_float32_matmul_precision(\"high\") for less gain. Check the accuracy."},
    {pytorch, "pageable_copies",
     "Pass pin_memory=True to the DataLoader, or call .pin_memory() once on a tensor that is "
     "reused, "
     "and copy with .to(device, non_blocking=True)."},
    {pytorch, "launch_bound",
     "Use torch.compile(mode=\"reduce-overhead\") or torch.cuda.graph, a fused optimizer, or a "
     "larger batch."},
    {pytorch, "needless_sync",
     "Leave out torch.cuda.synchronize(), and time with torch.cuda.Event."},
    {pytorch, "allocation_in_loop",
     "Leave out torch.cuda.empty_cache(), and reuse pinned tensors."},
    {pytorch, "tiny_copies",
     "torch.stack the pieces on the host and move them with one .to(device), or create them on the "
     "GPU with device=."},
    {jax, "idle_gaps",
     "Prepare batches in another thread, and jax.device_put them ahead. If it is compiling, keep "
     "shapes and static arguments the same."},
    {jax, "scalar_reads",
     "Each float(), .item(), print or `if` on an array waits for the GPU. Keep values as arrays, "
     "use jnp.where or lax.cond, and read once every many steps."},
    {jax, "full_precision",
     "Use bfloat16 arrays, or lower jax_default_matmul_precision from \"highest\". Check the "
     "accuracy."},
    {jax, "pageable_copies",
     "jax.device_put an array once, instead of passing NumPy arrays to each call."},
    {jax, "launch_bound",
     "Put the whole step under jax.jit, and a loop of small steps in lax.scan."},
    {jax, "needless_sync", "Leave out block_until_ready() inside the loop."},
    {cupy, "scalar_reads",
     "Each float(), .item(), .get() or `if` on an array waits for the GPU. Keep values as arrays, "
     "use cupy.where, and test for convergence every so many steps."},
    {cupy, "full_precision", "Set CUPY_TF32=1, or use float16 arrays. Check the accuracy."},
    {cupy, "pageable_copies",
     "Keep arrays on the GPU between steps, or allocate the host's with cupyx.empty_pinned."},
    {cupy, "launch_bound",
     "Join elementwise operations with cupy.fuse, work on whole arrays, or capture the step with "
     "Stream.begin_capture."},
    {numba, "pageable_copies",
     "A NumPy argument is copied both ways at each launch. Use cuda.to_device once, or "
     "cuda.pinned_array."},
    {numba, "allocation_in_loop",
     "Make device arrays once, before the loop. A NumPy argument gets a new one at each launch."},
    {numba, "needless_sync", "Leave out cuda.synchronize() inside the loop."},
};

}  // namespace

void reword_for(steps::Framework framework, Finding& finding) {
  for (const FrameworkFix& fix : kFrameworkFixes) {
    if (fix.framework == framework && fix.rule == finding.rule) finding.fix = fix.text;
  }
}

void reword_as_one_off(Finding& finding) {
  if (finding.rule != "idle_gaps") return;
  finding.title = "The GPU is idle during set-up or a rare pause";
  finding.fix =
      "Set-up matters only in short runs: keep compilers' caches between runs, and load data while "
      "the rest starts. A pause between epochs comes back: keep the loader's workers alive, and "
      "save checkpoints in a thread.";
}

}  // namespace gprof_lite::analysis::advice
