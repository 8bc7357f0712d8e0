// The untraced probe stops at its first error, which fails one check here and skips the later ones.

#include <fmt/format.h>

#include "base/text.h"
#include "launcher/doctor/checks.h"
#include "launcher/doctor/versions.h"

namespace gprof_lite::launcher::doctor {
namespace {

enum class Part : std::uint8_t { driver, gpus, kernel };

struct Cause {
  Part part;
  std::string code;
  std::string summary;
  std::string fix;
};

// A range of driver error codes with one known cause.
struct KnownError {
  int first;
  int last;
  std::string_view code;
  std::string_view summary;
  std::string_view fix;
};

constexpr int kNoDevice = 100;
constexpr int kInvalidDevice = 101;

constexpr KnownError kKnownErrors[] = {
    {2, 2, "out_of_memory", "There is not enough free memory to use the GPU.",
     "See what is using it with nvidia-smi, or choose another GPU with CUDA_VISIBLE_DEVICES. A "
     "limit on address space (ulimit -v) also causes this."},
    {34, 34, "stub_driver", "libcuda.so.1 is the toolkit's stub, which is only for linking.",
     "Take its folder out of LD_LIBRARY_PATH and /etc/ld.so.conf.d, or remove the link to it, so "
     "that the driver's own library is found."},
    {46, 46, "gpu_busy", "The GPU accepts no more processes.",
     "Wait for the process that nvidia-smi shows, choose another GPU with CUDA_VISIBLE_DEVICES, or "
     "let it be shared: sudo nvidia-smi -c DEFAULT"},
    {102, 102, "gpu_unlicensed", "This virtual GPU has no licence.",
     "Check the licence status in nvidia-smi -q, and the service nvidia-gridd."},
    {214, 214, "gpu_memory_error", "The GPU's memory has an uncorrectable error.",
     "See nvidia-smi -q -d ECC, and have the GPU reset or the machine rebooted."},
    {221, 221, "no_ptx_compiler", "The driver's PTX compiler is missing.",
     "Install libnvidia-ptxjitcompiler.so.1, which is part of the driver. In a container, have it "
     "mounted beside libcuda.so.1."},
    {223, 223, "ptx_compiler_disabled", "The test kernel is PTX, and compiling PTX is disabled.",
     "Unset CUDA_DISABLE_PTX_JIT and CUDA_DISABLE_JIT."},
    {802, 802, "system_not_ready", "A service that the driver needs is not running.",
     "On a machine with NVSwitch, start the Fabric Manager of the driver's version: sudo systemctl "
     "start nvidia-fabricmanager"},
    {803, 803, "driver_mismatch", "libcuda.so.1 and the kernel module are from different drivers.",
     "After a driver update, reboot. Otherwise take the other libcuda.so.1, often in a folder "
     "named compat, off the library path."},
    {804, 804, "compat_unsupported",
     "libcuda.so.1 is newer than the kernel module, which this GPU does not allow.",
     "After a driver update, reboot. Otherwise remove the cuda-compat package or take its folder "
     "off the library path, and update the driver if you need the newer CUDA."},
    {805, 809, "mps_failed", "The MPS server cannot be reached or accepts no more clients.",
     "Restart nvidia-cuda-mps-control, or check CUDA_MPS_PIPE_DIRECTORY."},
};

constexpr const char* kSeeKernelLog =
    "Run nvidia-smi, and look for NVRM and Xid lines in sudo dmesg. A reboot often clears it.";

Part part_at(Stage stage) {
  if (stage <= Stage::start_cuda) return Part::driver;
  return stage == Stage::list_gpus ? Part::gpus : Part::kernel;
}

bool has_no_hardware(const System& system) {
  return system.gpu_on_bus == false && !system.has_device_files && !system.module_version;
}

constexpr const char* kFindHardware =
    "CUDA needs an NVIDIA GPU, and none is on this machine's PCI bus. On a cluster, run on a GPU "
    "node; in a virtual machine, attach one.";

Cause why_no_library(const System& system) {
  Cause cause{Part::driver, "no_driver", "The NVIDIA driver's libcuda.so.1 cannot be loaded."};
  if (has_no_hardware(system)) {
    cause.fix = kFindHardware;
  } else if (system.module_version || system.has_device_files) {
    cause.fix =
        "The driver's kernel-mode part is present. Start a container with its GPUs (docker run "
        "--gpus all, apptainer --nv). Otherwise install the driver's libraries, or put their "
        "folder (on WSL, /usr/lib/wsl/lib) in LD_LIBRARY_PATH.";
  } else {
    cause.fix =
        "Install the NVIDIA driver and reboot; the CUDA toolkit alone is not enough. Start a "
        "container with its GPUs (docker run --gpus all).";
  }
  return cause;
}

Cause why_no_device_files(const System& system) {
  if (has_no_hardware(system)) return {Part::gpus, "no_gpu", "There is no GPU.", kFindHardware};
  if (system.module_version) {
    return {Part::gpus, "no_device_files",
            "The kernel module is loaded, but /dev/nvidiactl is missing.",
            "Start a container with its GPUs (docker run --gpus all). On the host, sudo nvidia-smi "
            "creates the device files."};
  }
  return {Part::driver, "module_not_loaded", "The driver's kernel module is not loaded.",
          system.nouveau
              ? "The nouveau driver is using the GPU. Blacklist it in /etc/modprobe.d, rebuild the "
                "initramfs and reboot."
              : "Run sudo modprobe nvidia. If that fails, the module was not built for this kernel "
                "(dkms status) or Secure Boot refuses it (mokutil --sb-state)."};
}

// The driver gives the same few errors for all of these, so system files must tell them apart.
std::optional<Cause> why_no_gpu(const ProbeState& state, const System& system) {
  if (!system.has_device_files) return why_no_device_files(system);
  if (system.denied_file) {
    return Cause{Part::gpus, "device_denied",
                 fmt::format("This user may not read and write {}.", *system.denied_file),
                 "Join the group that owns it (ls -l) and log in again. Under a scheduler, ask for "
                 "a GPU; in a container that has lost its GPUs, restart the container."};
  }
  const bool none = state.error == kNoDevice || state.error == kInvalidDevice ||
                    (state.error == 0 && state.call == "cuDeviceGetCount");
  if (none && system.visible_devices) {
    return Cause{Part::gpus, "gpus_hidden",
                 fmt::format("CUDA_VISIBLE_DEVICES is \"{}\", which hides every GPU.",
                             *system.visible_devices),
                 "Unset it, or list GPUs that nvidia-smi -L shows, each once. Under a scheduler, "
                 "ask for a GPU."};
  }
  if (none) {
    return Cause{Part::gpus, "no_gpu", "The driver finds no GPU.",
                 "Check that nvidia-smi -L lists one, and with MIG on, an instance of it. If not, "
                 "look for NVRM lines in sudo dmesg."};
  }
  if (system.lacks_uvm_file) {
    return Cause{Part::driver, "no_uvm", "/dev/nvidia-uvm is missing, and CUDA needs it.",
                 "Run sudo nvidia-modprobe -u -c 0 on the host, and restart any container."};
  }
  return std::nullopt;
}

Cause find_cause(const Facts& facts) {
  const ProbeState& state = facts.untraced.state;
  const Part part = part_at(state.stage);
  if (facts.untraced.outcome == ProbeOutcome::hung) {
    return {part, "cuda_hung", "CUDA does not respond.",
            fmt::format("{} If the machine is only slow, allow more time with --timeout.",
                        kSeeKernelLog)};
  }
  if (facts.untraced.outcome == ProbeOutcome::crashed) {
    return {part, "cuda_crashed", "CUDA crashes.",
            "Try without LD_PRELOAD and CUDA_INJECTION64_PATH, if they are set. Otherwise "
            "reinstall the driver."};
  }
  if (state.stage == Stage::load_driver) return why_no_library(facts.system);
  for (const KnownError& known : kKnownErrors) {
    if (state.error >= known.first && state.error <= known.last) {
      return {part, std::string(known.code), std::string(known.summary), std::string(known.fix)};
    }
  }
  if (part == Part::kernel) {
    return {part, "kernel_failed", "A test kernel does not run properly on GPU 0.", kSeeKernelLog};
  }
  if (state.error == 0 && part == Part::driver) {
    return {part, "no_driver", "libcuda.so.1 is not the NVIDIA driver's.",
            "Take it off the library path, or reinstall the driver."};
  }
  return why_no_gpu(state, facts.system)
      .value_or(Cause{part, "cuda_failed", "CUDA does not start.",
                      fmt::format("{} After a suspend, reloading the module nvidia_uvm may help.",
                                  kSeeKernelLog)});
}

// Empty if the probe got past this part.
std::optional<CheckResult> failure_or_skip(Part part, const Facts& facts) {
  if (facts.untraced.passed()) return std::nullopt;
  const Cause cause = find_cause(facts);
  if (cause.part > part) return std::nullopt;
  if (cause.part < part) return skipped(cause.part == Part::driver ? "a working driver" : "a GPU");
  return CheckResult{CheckStatus::failed, cause.code, cause.summary, cause.fix,
                     facts.untraced.evidence()};
}

CheckResult check_driver_version(const Facts& facts) {
  const int cuda = facts.untraced.state.cuda_version;
  const std::optional<std::string> version = library_version(facts.untraced.state.driver);
  const std::string name = version ? "Version " + *version : "It";
  if (cuda == 0) return {.summary = name + " loads."};
  const std::string summary = fmt::format("{} supports CUDA up to {}.", name, cuda_text(cuda));
  if (cuda >= kMinCudaVersion) return {.summary = summary};
  const int needed = cuda_major(kMinCudaVersion);
  return {CheckStatus::failed, "driver_too_old",
          fmt::format("{} gprof-lite needs {} or later.", summary, needed),
          fmt::format("Install {}.", driver_for(needed))};
}

}  // namespace

CheckResult check_driver(const Facts& facts) {
  CheckResult result = failure_or_skip(Part::driver, facts).value_or(check_driver_version(facts));
  if (!facts.untraced.state.driver.empty()) {
    result.details.push_back("Library: " + facts.untraced.state.driver);
  }
  if (facts.system.module_version) {
    result.details.push_back("Kernel module: " + *facts.system.module_version);
  }
  return result;
}

CheckResult check_gpus(const Facts& facts) {
  if (const auto result = failure_or_skip(Part::gpus, facts)) return *result;
  const std::vector<Gpu>& gpus = facts.untraced.state.gpus;
  const std::optional<std::string>& chosen = facts.system.visible_devices;
  CheckResult result{.summary =
                         fmt::format("CUDA sees {}{}.", counted(gpus.size(), "GPU"),
                                     chosen ? ", with CUDA_VISIBLE_DEVICES=" + *chosen : "")};
  for (std::size_t index = 0; index < gpus.size(); ++index) {
    const Gpu& gpu = gpus[index];
    result.details.push_back(fmt::format("{}: {}, compute capability {}, {} MiB", index, gpu.name,
                                         capability_text(gpu.architecture),
                                         gpu.memory_bytes >> 20));
  }
  return result;
}

CheckResult check_kernel(const Facts& facts) {
  return failure_or_skip(Part::kernel, facts)
      .value_or(CheckResult{.summary = "A test kernel ran on GPU 0, and its results are correct."});
}

}  // namespace gprof_lite::launcher::doctor
