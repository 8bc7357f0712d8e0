// Every nvprof counter that has a valid formula on today's GPUs. The labels are nvprof's.

#include "trace/counters/table.h"

#include <algorithm>
#include <vector>

namespace gprof_lite::trace::counters {
namespace {

using enum CounterUnit;

struct MetricRow {
  std::string_view name;
  CounterUnit unit;
  std::string_view label;
  std::string_view description;
  std::string_view formula;
};

struct EventRow {
  std::string_view name;
  std::string_view description;
  std::string_view formula;
};

// Old GPUs had a counter for each partition, with its number in place of the "#". Today only the
// total is available, so each gets an even share and together they add up to it.
struct PartitionedRow {
  std::string_view name;
  int partitions;
  std::string_view total_of;
  std::string_view formula;
};

// clang-format off
constexpr MetricRow kMetricRows[] = {
    // Occupancy and issue
    {"achieved_occupancy", ratio, "Achieved Occupancy",
     "Resident warps as a fraction of the most that a multiprocessor holds, while it has any",
     "sm__warps_active.avg.pct_of_peak_sustained_active / 100"},
    {"sm_efficiency", percent, "Multiprocessor Activity",
     "Share of the time in which a multiprocessor has a warp, averaged over all of them",
     "sm__cycles_active.avg.pct_of_peak_sustained_elapsed"},
    {"ipc", ratio, "Executed IPC",
     "Warp instructions that a busy multiprocessor executes in a cycle",
     "sm__inst_executed.avg.per_cycle_active"},
    {"issued_ipc", ratio, "Issued IPC",
     "Warp instructions that a busy multiprocessor issues in a cycle",
     "sm__inst_issued.avg.per_cycle_active"},
    {"issue_slots", count, "Issue Slots", "Turns in which a scheduler issued an instruction",
     "smsp__issue_active.sum"},
    {"issue_slot_utilization", percent, "Issue Slot Utilization",
     "Share of a busy scheduler's turns in which it issued",
     "smsp__issue_active.avg.pct_of_peak_sustained_active"},
    {"eligible_warps_per_cycle", ratio, "Eligible Warps Per Active Cycle",
     "Warps that are ready to issue on a busy multiprocessor",
     "smsp__warps_eligible.sum / sm__cycles_active.sum"},
    {"unique_warps_launched", count, "Number of warps launched", "Warps that the kernel started",
     "smsp__warps_launched.sum"},
    {"branch_efficiency", percent, "Branch Efficiency",
     "Share of branches at which a warp's threads stayed together, or 100 if there were none",
     "100 - 100 * smsp__sass_branch_targets_threads_divergent.sum / "
     "smsp__sass_branch_targets.sum ? 100"},
    {"warp_execution_efficiency", percent, "Warp Execution Efficiency",
     "Share of a warp's 32 threads that take part in an instruction",
     "100 * smsp__thread_inst_executed.sum / (32 * inst_executed)"},
    {"warp_nonpred_execution_efficiency", percent, "Warp Non-Predicated Execution Efficiency",
     "Share of a warp's 32 threads that take part in an instruction and are not predicated off",
     "100 * smsp__thread_inst_executed_pred_on.sum / (32 * inst_executed)"},

    // Instructions
    {"inst_executed", count, "Instructions Executed", "Instructions executed, counted once a warp",
     "smsp__inst_executed.sum"},
    {"inst_issued", count, "Instructions Issued",
     "Instructions issued, counted once a warp, with those issued again", "smsp__inst_issued.sum"},
    {"inst_per_warp", ratio, "Instructions per warp",
     "Instructions that the average warp executes", "inst_executed / unique_warps_launched"},
    {"inst_replay_overhead", ratio, "Instruction Replay Overhead",
     "Extra issues for each instruction executed", "(inst_issued - inst_executed) / inst_executed"},
    {"inst_fp_16", count, "HP Instructions(Half)",
     "Half-precision instructions, counted once a thread",
     "smsp__sass_thread_inst_executed_op_fp16_pred_on.sum"},
    {"inst_fp_32", count, "FP Instructions(Single)",
     "Single-precision instructions, counted once a thread",
     "smsp__sass_thread_inst_executed_op_fp32_pred_on.sum"},
    {"inst_fp_64", count, "FP Instructions(Double)",
     "Double-precision instructions, counted once a thread",
     "smsp__sass_thread_inst_executed_op_fp64_pred_on.sum"},
    {"inst_integer", count, "Integer Instructions", "Integer instructions, counted once a thread",
     "smsp__sass_thread_inst_executed_op_integer_pred_on.sum"},
    {"inst_bit_convert", count, "Bit-Convert Instructions",
     "Type conversion instructions, counted once a thread",
     "smsp__sass_thread_inst_executed_op_conversion_pred_on.sum"},
    {"inst_control", count, "Control-Flow Instructions",
     "Jump, call and exit instructions, counted once a thread",
     "smsp__sass_thread_inst_executed_op_control_pred_on.sum"},
    {"inst_compute_ld_st", count, "Load/Store Instructions",
     "Load and store instructions, counted once a thread",
     "smsp__sass_thread_inst_executed_op_memory_pred_on.sum"},
    {"inst_inter_thread_communication", count, "Inter-Thread Instructions",
     "Shuffle and vote instructions, counted once a thread",
     "smsp__sass_thread_inst_executed_op_inter_thread_communication_pred_on.sum"},
    {"inst_misc", count, "Misc Instructions", "All other instructions, counted once a thread",
     "smsp__sass_thread_inst_executed_op_misc_pred_on.sum"},
    {"cf_executed", count, "Executed Control-Flow Instructions",
     "Jump, call and exit instructions, counted once a warp", "smsp__inst_executed_op_branch.sum"},
    {"inst_executed_global_loads", count, "Warp level instructions for global loads",
     "Loads from global memory, counted once a warp", "smsp__inst_executed_op_global_ld.sum"},
    {"inst_executed_global_stores", count, "Warp level instructions for global stores",
     "Stores to global memory, counted once a warp", "smsp__inst_executed_op_global_st.sum"},
    {"inst_executed_global_atomics", count, "Warp level instructions for global atom and atom cas",
     "Atomics on global memory, counted once a warp",
     "smsp__sass_inst_executed_op_global_atom.sum"},
    {"inst_executed_global_reductions", count, "Warp level instructions for global reductions",
     "Reductions on global memory, counted once a warp", "smsp__inst_executed_op_global_red.sum"},
    {"inst_executed_local_loads", count, "Warp level instructions for local loads",
     "Loads from local memory, counted once a warp", "smsp__inst_executed_op_local_ld.sum"},
    {"inst_executed_local_stores", count, "Warp level instructions for local stores",
     "Stores to local memory, counted once a warp", "smsp__inst_executed_op_local_st.sum"},
    {"inst_executed_shared_loads", count, "Warp level instructions for shared loads",
     "Loads from shared memory, counted once a warp", "smsp__inst_executed_op_shared_ld.sum"},
    {"inst_executed_shared_stores", count, "Warp level instructions for shared stores",
     "Stores to shared memory, counted once a warp", "smsp__inst_executed_op_shared_st.sum"},
    {"inst_executed_shared_atomics", count, "Warp level shared instructions for atom and atom CAS",
     "Atomics on shared memory, counted once a warp", "smsp__inst_executed_op_shared_atom.sum"},
    {"inst_executed_surface_loads", count, "Warp level instructions for surface loads",
     "Loads from surface memory, counted once a warp", "smsp__inst_executed_op_surface_ld.sum"},
    {"inst_executed_surface_stores", count, "Warp level instructions for surface stores",
     "Stores to surface memory, counted once a warp", "smsp__inst_executed_op_surface_st.sum"},
    {"inst_executed_surface_atomics", count,
     "Warp level instructions for surface atom and atom cas",
     "Atomics on surface memory, counted once a warp", "smsp__inst_executed_op_surface_atom.sum"},
    {"inst_executed_surface_reductions", count, "Warp level instructions for surface reductions",
     "Reductions on surface memory, counted once a warp", "smsp__inst_executed_op_surface_red.sum"},
    {"inst_executed_tex_ops", count, "Warp level instructions for texture",
     "Texture instructions, counted once a warp", "smsp__inst_executed_op_texture.sum"},

    // Arithmetic. A half-precision instruction works on a pair of values, as do the "2" forms.
    {"flop_count_sp", count, "Floating Point Operations(Single Precision)",
     "Single-precision additions and multiplications outside the tensor cores, with an FMA as "
     "two",
     "flop_count_sp_add + flop_count_sp_mul + 2 * flop_count_sp_fma"},
    {"flop_count_sp_add", count, "Floating Point Operations(Single Precision Add)",
     "Single-precision additions",
     "smsp__sass_thread_inst_executed_op_fadd_pred_on.sum + 2 * "
     "(smsp__sass_thread_inst_executed_op_fadd2_pred_on.sum | 0)"},
    {"flop_count_sp_mul", count, "Floating Point Operation(Single Precision Mul)",
     "Single-precision multiplications",
     "smsp__sass_thread_inst_executed_op_fmul_pred_on.sum + 2 * "
     "(smsp__sass_thread_inst_executed_op_fmul2_pred_on.sum | 0)"},
    {"flop_count_sp_fma", count, "Floating Point Operations(Single Precision FMA)",
     "Single-precision fused multiply-adds",
     "smsp__sass_thread_inst_executed_op_ffma_pred_on.sum + 2 * "
     "(smsp__sass_thread_inst_executed_op_ffma2_pred_on.sum | 0)"},
    {"flop_sp_efficiency", percent, "FLOP Efficiency(Peak Single)",
     "flop_count_sp as a share of what FMAs alone could reach",
     "100 * flop_count_sp / (2 * "
     "smsp__sass_thread_inst_executed_op_ffma_pred_on.sum.peak_sustained_elapsed)"},
    {"flop_count_dp", count, "Floating Point Operations(Double Precision)",
     "Double-precision additions and multiplications outside the tensor cores, with an FMA as "
     "two",
     "flop_count_dp_add + flop_count_dp_mul + 2 * flop_count_dp_fma"},
    {"flop_count_dp_add", count, "Floating Point Operations(Double Precision Add)",
     "Double-precision additions", "smsp__sass_thread_inst_executed_op_dadd_pred_on.sum"},
    {"flop_count_dp_mul", count, "Floating Point Operations(Double Precision Mul)",
     "Double-precision multiplications", "smsp__sass_thread_inst_executed_op_dmul_pred_on.sum"},
    {"flop_count_dp_fma", count, "Floating Point Operations(Double Precision FMA)",
     "Double-precision fused multiply-adds", "smsp__sass_thread_inst_executed_op_dfma_pred_on.sum"},
    {"flop_dp_efficiency", percent, "FLOP Efficiency(Peak Double)",
     "flop_count_dp as a share of what FMAs alone could reach",
     "100 * flop_count_dp / (2 * "
     "smsp__sass_thread_inst_executed_op_dfma_pred_on.sum.peak_sustained_elapsed)"},
    {"flop_count_hp", count, "Floating Point Operations(Half Precision)",
     "Half-precision additions and multiplications outside the tensor cores, with an FMA as two",
     "flop_count_hp_add + flop_count_hp_mul + 2 * flop_count_hp_fma"},
    {"flop_count_hp_add", count, "Floating Point Operations(Half Precision Add)",
     "Half-precision additions", "2 * smsp__sass_thread_inst_executed_op_hadd_pred_on.sum"},
    {"flop_count_hp_mul", count, "Floating Point Operation(Half Precision Mul)",
     "Half-precision multiplications", "2 * smsp__sass_thread_inst_executed_op_hmul_pred_on.sum"},
    {"flop_count_hp_fma", count, "Floating Point Operations(Half Precision FMA)",
     "Half-precision fused multiply-adds",
     "2 * smsp__sass_thread_inst_executed_op_hfma_pred_on.sum"},
    {"flop_hp_efficiency", percent, "FLOP Efficiency(Peak Half)",
     "flop_count_hp as a share of what FMAs alone could reach",
     "100 * flop_count_hp / (4 * "
     "smsp__sass_thread_inst_executed_op_hfma_pred_on.sum.peak_sustained_elapsed)"},
    {"flop_count_sp_special", count, "Floating Point Operations(Single Precision Special)",
     "Sines, roots, reciprocals and other work of the special function unit",
     "smsp__thread_inst_executed_pipe_xu_pred_on.sum"},

    // Tensor cores. nvprof had only the last two.
    {"flop_count_tensor", count, "Floating Point Operations(Tensor Cores)",
     "Floating-point operations in the tensor cores, of any precision, with an FMA as two",
     "(sm__ops_path_tensor_src_fp16.sum | (sm__ops_path_tensor_src_fp16_dst_fp16.sum + "
     "(sm__ops_path_tensor_src_fp16_dst_fp32.sum | "
     "sm__ops_path_tensor_src_fp16_bf16_tf32_dst_fp32.sum))) + "
     "(sm__ops_path_tensor_src_bf16_dst_fp32.sum | 0) + "
     "(sm__ops_path_tensor_src_tf32_dst_fp32.sum | 0) + (sm__ops_path_tensor_src_fp64.sum | 0) +"
     " (sm__ops_path_tensor_src_fp8.sum | 0) + (sm__ops_path_tensor_src_fp8_dst_fp16.sum | 0) + "
     "(sm__ops_path_tensor_src_fp8_dst_fp32.sum | 0) + (sm__ops_path_tensor_src_fp4_dst_fp32.sum"
     " | 0) + (sm__ops_path_tensor_src_fp4_fp6_dst_fp16.sum | 0) + "
     "(sm__ops_path_tensor_src_fp4_fp6_dst_fp32.sum | 0) + "
     "(sm__ops_path_tensor_src_fp4_fp6_fp8_dst_fp16.sum | 0) + "
     "(sm__ops_path_tensor_src_fp4_fp6_fp8_dst_fp32.sum | 0)"},
    {"tensor_efficiency", percent, "Tensor Core Activity",
     "Share of the time in which the tensor cores are busy, averaged over all of them",
     "sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_elapsed"},
    {"tensor_precision_fu_utilization", level, "Tensor-Precision Function Unit Utilization",
     "How busy floating-point work keeps the tensor cores",
     "sm__pipe_tensor_op_hmma_cycles_active.avg.pct_of_peak_sustained_active | "
     "sm__pipe_tensor_subpipe_hmma_cycles_active.avg.pct_of_peak_sustained_active"},
    {"tensor_int_fu_utilization", level, "Tensor-Int Function Unit Utilization",
     "How busy integer work keeps the tensor cores",
     "sm__pipe_tensor_op_imma_cycles_active.avg.pct_of_peak_sustained_active | "
     "sm__pipe_tensor_subpipe_imma_cycles_active.avg.pct_of_peak_sustained_active"},
    {"tensor_precision_int_utilization", level, "Tensor-Int Function Unit Utilization",
     "Another name for tensor_int_fu_utilization", "tensor_int_fu_utilization"},

    // Function units
    {"single_precision_fu_utilization", level, "Single-Precision Function Unit Utilization",
     "How busy the single-precision units are",
     "smsp__pipe_fma_cycles_active.avg.pct_of_peak_sustained_active"},
    {"double_precision_fu_utilization", level, "Double-Precision Function Unit Utilization",
     "How busy the double-precision units are",
     "smsp__inst_executed_pipe_fp64.avg.pct_of_peak_sustained_active"},
    {"half_precision_fu_utilization", level, "Half-Precision Function Unit Utilization",
     "How busy the half-precision units are",
     "smsp__inst_executed_pipe_fp16.avg.pct_of_peak_sustained_active | "
     "smsp__inst_executed_pipe_fma_type_fp16.avg.pct_of_peak_sustained_active"},
    {"special_fu_utilization", level, "Special Function Unit Utilization",
     "How busy the special function units are",
     "smsp__inst_executed_pipe_xu.avg.pct_of_peak_sustained_active"},
    {"ldst_fu_utilization", level, "Load/Store Function Unit Utilization",
     "How busy the load and store units are",
     "smsp__inst_executed_pipe_lsu.avg.pct_of_peak_sustained_active"},
    {"tex_fu_utilization", level, "Texture Function Unit Utilization",
     "How busy the texture units are",
     "smsp__inst_executed_pipe_tex.avg.pct_of_peak_sustained_active"},
    {"cf_fu_utilization", level, "Control-Flow Function Unit Utilization",
     "How busy the convergence and branch units are",
     "smsp__inst_executed_pipe_cbu.avg.pct_of_peak_sustained_active"},

    // Stalls, which add up to 100
    {"stall_inst_fetch", percent, "Issue Stall Reasons (Instructions Fetch)",
     "Share of stalls in which a warp waits for its next instruction",
     "100 * smsp__warp_issue_stalled_no_instruction_per_warp_active.ratio / stalled"},
    {"stall_exec_dependency", percent, "Issue Stall Reasons (Execution Dependency)",
     "Share of stalls in which a warp waits for an earlier result, or for shared memory",
     "100 * (smsp__warp_issue_stalled_short_scoreboard_per_warp_active.ratio + "
     "smsp__warp_issue_stalled_wait_per_warp_active.ratio) / stalled"},
    {"stall_memory_dependency", percent, "Issue Stall Reasons (Data Request)",
     "Share of stalls in which a warp waits for global, local or texture memory",
     "100 * smsp__warp_issue_stalled_long_scoreboard_per_warp_active.ratio / stalled"},
    {"stall_constant_memory_dependency", percent, "Issue Stall Reasons (Immediate constant)",
     "Share of stalls in which a warp waits for a constant",
     "100 * smsp__warp_issue_stalled_imc_miss_per_warp_active.ratio / stalled"},
    {"stall_memory_throttle", percent, "Issue Stall Reasons (Memory Throttle)",
     "Share of stalls in which a warp waits for room in the queue to memory",
     "100 * (smsp__warp_issue_stalled_drain_per_warp_active.ratio + "
     "smsp__warp_issue_stalled_lg_throttle_per_warp_active.ratio) / stalled"},
    {"stall_texture", percent, "Issue Stall Reasons (Texture)",
     "Share of stalls in which a warp waits for room in the texture queue",
     "100 * smsp__warp_issue_stalled_tex_throttle_per_warp_active.ratio / stalled"},
    {"stall_pipe_busy", percent, "Issue Stall Reasons (Pipe Busy)",
     "Share of stalls in which a warp waits for a function unit",
     "100 * (smsp__warp_issue_stalled_math_pipe_throttle_per_warp_active.ratio + "
     "smsp__warp_issue_stalled_mio_throttle_per_warp_active.ratio + "
     "(smsp__warp_issue_stalled_gmma_per_warp_active.ratio | 0)) / stalled"},
    {"stall_sync", percent, "Issue Stall Reasons (Synchronization)",
     "Share of stalls in which a warp waits at a barrier or a fence",
     "100 * (smsp__warp_issue_stalled_barrier_per_warp_active.ratio + "
     "smsp__warp_issue_stalled_membar_per_warp_active.ratio) / stalled"},
    {"stall_not_selected", percent, "Issue Stall Reasons (Not Selected)",
     "Share of stalls in which a warp waits only for its turn",
     "100 * smsp__warp_issue_stalled_not_selected_per_warp_active.ratio / stalled"},
    {"stall_sleeping", percent, "Issue Stall Reasons (Sleeping)",
     "Share of stalls in which a warp waits because it sleeps",
     "100 * smsp__warp_issue_stalled_sleeping_per_warp_active.ratio / stalled"},
    {"stall_other", percent, "Issue Stall Reasons (Other)",
     "Share of stalls in which a warp waits for any other reason",
     "100 * (smsp__warp_issue_stalled_dispatch_stall_per_warp_active.ratio + "
     "smsp__warp_issue_stalled_misc_per_warp_active.ratio + "
     "smsp__warp_issue_stalled_branch_resolving_per_warp_active.ratio) / stalled"},

    // Global memory. A transaction is a sector of 32 bytes.
    {"gld_efficiency", percent, "Global Memory Load Efficiency",
     "Share of the bytes moved by global loads that the threads asked for",
     "smsp__sass_average_data_bytes_per_sector_mem_global_op_ld.pct & "
     "smsp__sass_data_bytes_mem_global_op_ld.sum"},
    {"gld_requested_throughput", bytes_per_second, "Requested Global Load Throughput",
     "Bytes a second that the threads ask to load from global memory",
     "(smsp__sass_data_bytes_mem_global_op_ld.sum + "
     "(smsp__sass_data_bytes_mem_global_op_ldgsts.sum | 0)) / seconds"},
    {"gld_throughput", bytes_per_second, "Global Load Throughput",
     "Bytes a second that global loads move, in whole sectors", "32 * gld_transactions / seconds"},
    {"gld_transactions", count, "Global Load Transactions", "Sectors that global loads touch",
     "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum"},
    {"gld_transactions_per_request", ratio, "Global Load Transactions Per Request",
     "Sectors that a warp's global load touches", "gld_transactions / global_load_requests"},
    {"gst_efficiency", percent, "Global Memory Store Efficiency",
     "Share of the bytes moved by global stores that the threads asked for",
     "smsp__sass_average_data_bytes_per_sector_mem_global_op_st.pct & "
     "smsp__sass_data_bytes_mem_global_op_st.sum"},
    {"gst_requested_throughput", bytes_per_second, "Requested Global Store Throughput",
     "Bytes a second that the threads ask to store in global memory",
     "smsp__sass_data_bytes_mem_global_op_st.sum / seconds"},
    {"gst_throughput", bytes_per_second, "Global Store Throughput",
     "Bytes a second that global stores move, in whole sectors", "32 * gst_transactions / seconds"},
    {"gst_transactions", count, "Global Store Transactions", "Sectors that global stores touch",
     "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum"},
    {"gst_transactions_per_request", ratio, "Global Store Transactions Per Request",
     "Sectors that a warp's global store touches", "gst_transactions / global_store_requests"},
    {"global_load_requests", count, "Total number of global load requests from Multiprocessor",
     "Global loads that warps send to the L1 cache",
     "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum"},
    {"global_store_requests", count, "Total number of global store requests from Multiprocessor",
     "Global stores that warps send to the L1 cache",
     "l1tex__t_requests_pipe_lsu_mem_global_op_st.sum"},
    {"global_atomic_requests", count, "Total number of global atomic requests from Multiprocessor",
     "Global atomics that warps send to the L1 cache",
     "l1tex__t_requests_pipe_lsu_mem_global_op_atom.sum"},
    {"global_reduction_requests", count,
     "Total number of global reduction requests from Multiprocessor",
     "Global reductions that warps send to the L1 cache",
     "l1tex__t_requests_pipe_lsu_mem_global_op_red.sum"},
    {"global_hit_rate", percent, "Global Hit Rate in unified l1/tex",
     "Share of the sectors of global loads that the L1 cache has",
     "100 * l1tex__t_sectors_pipe_lsu_mem_global_op_ld_lookup_hit.sum / "
     "(l1tex__t_sectors_pipe_lsu_mem_global_op_ld_lookup_hit.sum + "
     "l1tex__t_sectors_pipe_lsu_mem_global_op_ld_lookup_miss.sum)"},
    {"atomic_transactions", count, "Atomic Transactions",
     "Sectors that global atomics and reductions touch",
     "l1tex__t_sectors_pipe_lsu_mem_global_op_atom.sum + "
     "l1tex__t_sectors_pipe_lsu_mem_global_op_red.sum"},
    {"atomic_transactions_per_request", ratio, "Atomic Transactions Per Request",
     "Sectors that a warp's global atomic or reduction touches",
     "atomic_transactions / (global_atomic_requests + global_reduction_requests)"},

    // Local memory
    {"local_load_requests", count, "Total number of local load requests from Multiprocessor",
     "Local loads that warps send to the L1 cache",
     "l1tex__t_requests_pipe_lsu_mem_local_op_ld.sum"},
    {"local_load_throughput", bytes_per_second, "Local Memory Load Throughput",
     "Bytes a second that local loads move, in whole sectors",
     "32 * local_load_transactions / seconds"},
    {"local_load_transactions", count, "Local Load Transactions", "Sectors that local loads touch",
     "l1tex__t_sectors_pipe_lsu_mem_local_op_ld.sum"},
    {"local_load_transactions_per_request", ratio, "Local Memory Load Transactions Per Request",
     "Sectors that a warp's local load touches", "local_load_transactions / local_load_requests"},
    {"local_store_requests", count, "Total number of local store requests from Multiprocessor",
     "Local stores that warps send to the L1 cache",
     "l1tex__t_requests_pipe_lsu_mem_local_op_st.sum"},
    {"local_store_throughput", bytes_per_second, "Local Memory Store Throughput",
     "Bytes a second that local stores move, in whole sectors",
     "32 * local_store_transactions / seconds"},
    {"local_store_transactions", count, "Local Store Transactions",
     "Sectors that local stores touch", "l1tex__t_sectors_pipe_lsu_mem_local_op_st.sum"},
    {"local_store_transactions_per_request", ratio, "Local Memory Store Transactions Per Request",
     "Sectors that a warp's local store touches",
     "local_store_transactions / local_store_requests"},
    {"local_hit_rate", percent, "Local Hit Rate",
     "Share of the sectors of local loads and stores that the L1 cache has",
     "100 * (l1tex__t_sectors_pipe_lsu_mem_local_op_ld_lookup_hit.sum + "
     "l1tex__t_sectors_pipe_lsu_mem_local_op_st_lookup_hit.sum) / "
     "(l1tex__t_sectors_pipe_lsu_mem_local_op_ld_lookup_hit.sum + "
     "l1tex__t_sectors_pipe_lsu_mem_local_op_st_lookup_hit.sum + "
     "l1tex__t_sectors_pipe_lsu_mem_local_op_ld_lookup_miss.sum + "
     "l1tex__t_sectors_pipe_lsu_mem_local_op_st_lookup_miss.sum)"},

    // Shared memory. A transaction is one pass over the 32 banks, of 128 bytes.
    {"shared_efficiency", percent, "Shared Memory Efficiency",
     "Share of the bytes moved in shared memory that the threads asked for",
     "smsp__sass_average_data_bytes_per_wavefront_mem_shared.pct & "
     "smsp__sass_data_bytes_mem_shared.sum"},
    {"shared_load_throughput", bytes_per_second, "Shared Memory Load Throughput",
     "Bytes a second that shared loads move, in whole passes",
     "128 * shared_load_transactions / seconds"},
    {"shared_load_transactions", count, "Shared Load Transactions",
     "Passes over the banks that shared loads take",
     "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_ld.sum"},
    {"shared_load_transactions_per_request", ratio, "Shared Memory Load Transactions Per Request",
     "Passes over the banks that a warp's shared load takes",
     "shared_load_transactions / (inst_executed_shared_loads + (smsp__inst_executed_op_ldsm.sum "
     "| 0))"},
    {"shared_store_throughput", bytes_per_second, "Shared Memory Store Throughput",
     "Bytes a second that shared stores move, in whole passes",
     "128 * shared_store_transactions / seconds"},
    {"shared_store_transactions", count, "Shared Store Transactions",
     "Passes over the banks that shared stores take",
     "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_st.sum"},
    {"shared_store_transactions_per_request", ratio,
     "Shared Memory Store Transactions Per Request",
     "Passes over the banks that a warp's shared store takes",
     "shared_store_transactions / (inst_executed_shared_stores + "
     "(smsp__inst_executed_op_shared_stsm.sum | 0))"},
    {"shared_utilization", level, "Shared Memory Utilization", "How busy shared memory is",
     "l1tex__data_pipe_lsu_wavefronts_mem_shared.avg.pct_of_peak_sustained_elapsed"},

    // Textures, surfaces and the L1 cache
    {"texture_load_requests", count, "Total number of texture Load requests from Multiprocessor",
     "Texture fetches that warps send to the L1 cache",
     "l1tex__t_requests_pipe_tex_mem_texture.sum"},
    {"surface_load_requests", count, "Total number of surface load requests from Multiprocessor",
     "Surface loads that warps send to the L1 cache",
     "l1tex__t_requests_pipe_tex_mem_surface_op_ld.sum"},
    {"surface_store_requests", count, "Total number of surface store requests from Multiprocessor",
     "Surface stores that warps send to the L1 cache",
     "l1tex__t_requests_pipe_tex_mem_surface_op_st.sum"},
    {"surface_atomic_requests", count,
     "Total number of surface atomic requests from Multiprocessor",
     "Surface atomics that warps send to the L1 cache",
     "l1tex__t_requests_pipe_tex_mem_surface_op_atom.sum"},
    {"surface_reduction_requests", count,
     "Total number of surface reduction requests from Multiprocessor",
     "Surface reductions that warps send to the L1 cache",
     "l1tex__t_requests_pipe_tex_mem_surface_op_red.sum"},
    {"tex_cache_hit_rate", percent, "Unified Cache Hit Rate",
     "Share of all sectors looked up in the L1 cache that it has",
     "l1tex__t_sector_hit_rate.pct & l1tex__t_sectors.sum"},
    {"tex_cache_transactions", count, "Unified cache to Multiprocessor transactions",
     "Sectors that loads and texture fetches read from the L1 cache",
     "gld_transactions + local_load_transactions + l1tex__t_sectors_pipe_tex_mem_texture.sum + "
     "l1tex__t_sectors_pipe_tex_mem_surface_op_ld.sum"},
    {"tex_cache_throughput", bytes_per_second, "Unified cache to Multiprocessor throughput",
     "Bytes a second that loads and texture fetches read from the L1 cache",
     "32 * tex_cache_transactions / seconds"},
    {"tex_utilization", level, "Unified Cache Utilization",
     "How busy the busiest part of the L1 cache is",
     "l1tex__throughput.avg.pct_of_peak_sustained_elapsed"},
    {"sm_tex_utilization", level, "Multiprocessor to Texture Utilization",
     "How busy the path from the multiprocessors to the texture units is",
     "l1tex__texin_sm2tex_req_cycles_active.avg.pct_of_peak_sustained_elapsed"},
    {"tex_sm_tex_utilization", level, "Texture to Multiprocessor Utilization",
     "How busy the path from the texture units to the multiprocessors is",
     "l1tex__f_tex2sm_cycles_active.avg.pct_of_peak_sustained_elapsed"},
    {"tex_sm_utilization", level, "Unified Cache to Register Utilization",
     "How busy the path from the L1 cache to the registers is",
     "sm__mio2rf_writeback_active.avg.pct_of_peak_sustained_elapsed"},

    // The L2 cache, as the multiprocessors see it. Where it has two halves, its own totals count a
    // sector again each time that it crosses between them.
    {"l2_read_transactions", count, "L2 Read Transactions",
     "Sectors that the multiprocessors read from the L2 cache, atomics included",
     "lts__t_sectors_srcnode_gpc_op_read.sum + l2_atomic_sectors"},
    {"l2_read_throughput", bytes_per_second, "L2 Throughput (Reads)",
     "Bytes a second that the multiprocessors read from the L2 cache",
     "32 * l2_read_transactions / seconds"},
    {"l2_tex_read_transactions", count, "L2 Transactions (Texture Reads)",
     "Sectors that the L1 caches read from the L2 cache", "lts__t_sectors_srcunit_tex_op_read.sum"},
    {"l2_tex_read_throughput", bytes_per_second, "L2 Throughput (Texture Reads)",
     "Bytes a second that the L1 caches read from the L2 cache",
     "32 * l2_tex_read_transactions / seconds"},
    {"l2_tex_read_hit_rate", percent, "L2 Hit Rate (Texture Reads)",
     "Share of the L1 caches' reads that hit in the L2 cache",
     "100 * lts__t_sectors_srcunit_tex_op_read_lookup_hit.sum / "
     "(lts__t_sectors_srcunit_tex_op_read_lookup_hit.sum + "
     "lts__t_sectors_srcunit_tex_op_read_lookup_miss.sum)"},
    {"l2_write_transactions", count, "L2 Write Transactions",
     "Sectors that the multiprocessors write to the L2 cache, atomics included",
     "lts__t_sectors_srcnode_gpc_op_write.sum + l2_atomic_sectors"},
    {"l2_write_throughput", bytes_per_second, "L2 Throughput (Writes)",
     "Bytes a second that the multiprocessors write to the L2 cache",
     "32 * l2_write_transactions / seconds"},
    {"l2_tex_write_transactions", count, "L2 Transactions (Texture Writes)",
     "Sectors that the L1 caches write to the L2 cache", "lts__t_sectors_srcunit_tex_op_write.sum"},
    {"l2_tex_write_throughput", bytes_per_second, "L2 Throughput (Texture Writes)",
     "Bytes a second that the L1 caches write to the L2 cache",
     "32 * l2_tex_write_transactions / seconds"},
    {"l2_tex_write_hit_rate", percent, "L2 Hit Rate (Texture Writes)",
     "Share of the L1 caches' writes that hit in the L2 cache",
     "100 * lts__t_sectors_srcunit_tex_op_write_lookup_hit.sum / "
     "(lts__t_sectors_srcunit_tex_op_write_lookup_hit.sum + "
     "lts__t_sectors_srcunit_tex_op_write_lookup_miss.sum)"},
    {"l2_tex_hit_rate", percent, "L2 Cache Hit Rate",
     "Share of all the L1 caches' requests that hit in the L2 cache",
     "100 * lts__t_sectors_srcunit_tex_lookup_hit.sum / "
     "(lts__t_sectors_srcunit_tex_lookup_hit.sum + lts__t_sectors_srcunit_tex_lookup_miss.sum)"},
    {"l2_atomic_transactions", count, "L2 Transactions (Atomic requests)",
     "Sectors of atomics and reductions in the L2 cache, each as a read and a write",
     "2 * l2_atomic_sectors"},
    {"l2_atomic_throughput", bytes_per_second, "L2 Throughput (Atomic requests)",
     "Bytes a second of atomics and reductions in the L2 cache",
     "32 * l2_atomic_transactions / seconds"},
    {"l2_global_load_bytes", bytes, "Bytes read from L2 for misses in L1 for global loads",
     "Bytes that global loads fetch from the L2 cache",
     "32 * l1tex__t_sectors_pipe_lsu_mem_global_op_ld_lookup_miss.sum"},
    {"l2_local_load_bytes", bytes, "Bytes read from L2 for misses in L1 for local loads",
     "Bytes that local loads fetch from the L2 cache",
     "32 * l1tex__t_sectors_pipe_lsu_mem_local_op_ld_lookup_miss.sum"},
    {"l2_surface_load_bytes", bytes, "Bytes read from L2 for misses in L1 for surface loads",
     "Bytes that surface loads fetch from the L2 cache",
     "l1tex__m_xbar2l1tex_read_bytes_mem_surface_op_ld.sum"},
    {"l2_local_global_store_bytes", bytes,
     "Bytes written to L2 from L1 for local and global stores.",
     "Bytes that local and global stores send to the L2 cache",
     "l1tex__m_l1tex2xbar_write_bytes_mem_lg_op_st.sum"},
    {"l2_global_atomic_store_bytes", bytes, "Bytes written to L2 from L1 for global atomics",
     "Bytes that global atomics send to the L2 cache",
     "l1tex__m_l1tex2xbar_write_bytes_mem_global_op_atom.sum"},
    {"l2_global_reduction_bytes", bytes,
     "Bytes written to L2 from Unified cache for global reductions",
     "Bytes that global reductions send to the L2 cache",
     "l1tex__m_l1tex2xbar_write_bytes_mem_global_op_red.sum"},
    {"l2_surface_store_bytes", bytes, "Bytes read from L2 for misses in L1 for surface stores",
     "Bytes that surface stores send to the L2 cache",
     "l1tex__m_l1tex2xbar_write_bytes_mem_surface_op_st.sum"},
    {"l2_surface_atomic_store_bytes", bytes,
     "Bytes transferred between Unified Cache and L2 for surface atomics",
     "Bytes that surface atomics send to the L2 cache",
     "l1tex__m_l1tex2xbar_write_bytes_mem_surface_op_atom.sum"},
    {"l2_surface_reduction_bytes", bytes,
     "Bytes written to L2 from Unified Cache for surface reductions",
     "Bytes that surface reductions send to the L2 cache",
     "l1tex__m_l1tex2xbar_write_bytes_mem_surface_op_red.sum"},
    {"l2_utilization", level, "L2 Cache Utilization", "How busy the L2 cache is",
     "lts__t_sectors.avg.pct_of_peak_sustained_elapsed"},

    // Device memory
    {"dram_read_bytes", bytes, "Total bytes read from DRAM to L2 cache",
     "Bytes read from device memory", "dram__bytes_read.sum | dram__bytes_op_read.sum"},
    {"dram_read_transactions", count, "Device Memory Read Transactions",
     "Sectors read from device memory", "dram_read_bytes / 32"},
    {"dram_read_throughput", bytes_per_second, "Device Memory Read Throughput",
     "Bytes a second read from device memory", "dram_read_bytes / seconds"},
    {"dram_write_bytes", bytes, "Total bytes written from L2 cache to DRAM",
     "Bytes written to device memory", "dram__bytes_write.sum | dram__bytes_op_write.sum"},
    {"dram_write_transactions", count, "Device Memory Write Transactions",
     "Sectors written to device memory", "dram_write_bytes / 32"},
    {"dram_write_throughput", bytes_per_second, "Device Memory Write Throughput",
     "Bytes a second written to device memory", "dram_write_bytes / seconds"},
    {"dram_bytes", bytes, "Device Memory Bytes",
     "Bytes read from and written to device memory", "dram_read_bytes + dram_write_bytes"},
    {"dram_efficiency", percent, "Device Memory Efficiency(Peak)",
     "Bytes read and written as a share of what device memory could move",
     "100 * dram_bytes / dram__bytes.sum.peak_sustained_elapsed"},
    {"dram_utilization", level, "Device Memory Utilization", "How busy device memory is",
     "dram_efficiency"},

    // The host's memory
    {"sysmem_read_transactions", count, "System Memory Read Transactions",
     "Sectors that the multiprocessors read from the host's memory",
     "lts__t_sectors_srcnode_gpc_aperture_sysmem_op_read.sum | "
     "syslts__t_sectors_srcnode_gpc_aperture_sysmem_op_read.sum"},
    {"sysmem_read_bytes", bytes, "System Memory Read Bytes",
     "Bytes that the multiprocessors read from the host's memory", "32 * sysmem_read_transactions"},
    {"sysmem_read_throughput", bytes_per_second, "System Memory Read Throughput",
     "Bytes a second that the multiprocessors read from the host's memory",
     "sysmem_read_bytes / seconds"},
    {"sysmem_write_transactions", count, "System Memory Write Transactions",
     "Sectors that the multiprocessors write to the host's memory",
     "lts__t_sectors_srcnode_gpc_aperture_sysmem_op_write.sum | "
     "syslts__t_sectors_srcnode_gpc_aperture_sysmem_op_write.sum"},
    {"sysmem_write_bytes", bytes, "System Memory Write Bytes",
     "Bytes that the multiprocessors write to the host's memory", "32 * sysmem_write_transactions"},
    {"sysmem_write_throughput", bytes_per_second, "System Memory Write Throughput",
     "Bytes a second that the multiprocessors write to the host's memory",
     "sysmem_write_bytes / seconds"},
};

// CUPTI cannot count these in the same run as any of the above.
constexpr MetricRow kLinkRows[] = {
    {"pcie_total_data_received", bytes, "PCIe Total Data Received",
     "Bytes that the GPU receives over PCIe", "pcie__read_bytes.sum"},
    {"pcie_total_data_transmitted", bytes, "PCIe Total Data Transmitted",
     "Bytes that the GPU sends over PCIe", "pcie__write_bytes.sum"},
    {"nvlink_total_data_received", bytes, "NVLink Total Data Received",
     "Bytes that the GPU receives over NVLink, headers included", "nvlrx__bytes.sum"},
    {"nvlink_user_data_received", bytes, "NVLink User Data Received",
     "Bytes of payload that the GPU receives over NVLink", "nvlrx__bytes_data_user.sum"},
    {"nvlink_overhead_data_received", percent, "NVLink Overhead Data Received",
     "Share of what the GPU receives over NVLink that is headers",
     "100 * nvlrx__bytes_data_protocol.sum / nvlrx__bytes.sum"},
    {"nvlink_receive_throughput", bytes_per_second, "NVLink Receive Throughput",
     "Bytes a second that the GPU receives over NVLink", "nvlrx__bytes.sum / seconds"},
    {"nvlink_total_data_transmitted", bytes, "NVLink Total Data Transmitted",
     "Bytes that the GPU sends over NVLink, headers included", "nvltx__bytes.sum"},
    {"nvlink_user_data_transmitted", bytes, "NVLink User Data Transmitted",
     "Bytes of payload that the GPU sends over NVLink", "nvltx__bytes_data_user.sum"},
    {"nvlink_overhead_data_transmitted", percent, "NVLink Overhead Data Transmitted",
     "Share of what the GPU sends over NVLink that is headers",
     "100 * nvltx__bytes_data_protocol.sum / nvltx__bytes.sum"},
    {"nvlink_transmit_throughput", bytes_per_second, "NVLink Transmit Throughput",
     "Bytes a second that the GPU sends over NVLink", "nvltx__bytes.sum / seconds"},
};

constexpr EventRow kEventRows[] = {
    {"active_cycles", "Cycles in which a multiprocessor has a warp, summed over all of them",
     "sm__cycles_active.sum"},
    {"active_cycles_pm", "Another name for active_cycles", "sm__cycles_active.sum"},
    {"active_cycles_sys", "Cycles of the system clock in which the GPU is busy",
     "sys__cycles_active.sum"},
    {"active_warps", "Resident warps, summed over all cycles and multiprocessors",
     "sm__warps_active.sum"},
    {"active_warps_pm", "Another name for active_warps", "sm__warps_active.sum"},
    {"elapsed_cycles_sm", "Cycles that pass, summed over all multiprocessors",
     "sm__cycles_elapsed.sum"},
    {"elapsed_cycles_pm", "Another name for elapsed_cycles_sm", "sm__cycles_elapsed.sum"},
    {"elapsed_cycles_sys", "Cycles of the system clock that pass", "sys__cycles_elapsed.sum"},
    {"sm_cta_launched", "Blocks started", "sm__ctas_launched.sum"},
    {"warps_launched", "Warps started", "unique_warps_launched"},
    {"inst_executed", "Instructions executed, counted once a warp", "inst_executed"},
    {"inst_issued0", "Turns in which a busy scheduler issued nothing", "smsp__issue_inst0.sum"},
    {"inst_issued1", "Turns in which a scheduler issued an instruction", "issue_slots"},
    {"thread_inst_executed", "Instructions executed, counted once a thread",
     "smsp__thread_inst_executed.sum"},
    {"not_predicated_off_thread_inst_executed",
     "Instructions executed, counted once for each thread that is not predicated off",
     "smsp__thread_inst_executed_pred_on.sum"},
    {"branch", "Branches, counted once a warp", "smsp__sass_branch_targets.sum"},
    {"divergent_branch", "Branches at which a warp's threads part",
     "smsp__sass_branch_targets_threads_divergent.sum"},
    {"global_load", "Loads from global memory, counted once a warp", "inst_executed_global_loads"},
    {"global_store", "Stores to global memory, counted once a warp", "inst_executed_global_stores"},
    {"local_load", "Loads from local memory, counted once a warp", "inst_executed_local_loads"},
    {"local_store", "Stores to local memory, counted once a warp", "inst_executed_local_stores"},
    {"shared_load", "Loads from shared memory, counted once a warp", "inst_executed_shared_loads"},
    {"shared_store", "Stores to shared memory, counted once a warp", "inst_executed_shared_stores"},
    {"generic_load", "Loads through a generic address, counted once a warp",
     "smsp__inst_executed_op_generic_ld.sum"},
    {"generic_store", "Stores through a generic address, counted once a warp",
     "smsp__inst_executed_op_generic_st.sum"},
    {"atom_count", "Global and generic atomics other than compare-and-swap, counted once a warp",
     "smsp__inst_executed_op_generic_atom_dot_alu.sum"},
    {"global_atom_cas", "Global and generic compare-and-swaps, counted once a warp",
     "smsp__inst_executed_op_generic_atom_dot_cas.sum"},
    {"gred_count", "Reductions on global memory, counted once a warp",
     "inst_executed_global_reductions"},
    {"shared_atom", "Shared atomics other than compare-and-swap, counted once a warp",
     "smsp__inst_executed_op_shared_atom_dot_alu.sum"},
    {"shared_atom_cas", "Shared compare-and-swaps, counted once a warp",
     "smsp__inst_executed_op_shared_atom_dot_cas.sum"},
    {"shared_ld_transactions", "Passes over the banks that shared loads take",
     "shared_load_transactions"},
    {"shared_ld_bank_conflict", "Extra passes that bank conflicts cost shared loads",
     "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_ld.sum"},
    {"shared_st_transactions", "Passes over the banks that shared stores take",
     "shared_store_transactions"},
    {"shared_st_bank_conflict", "Extra passes that bank conflicts cost shared stores",
     "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_st.sum"},
};

constexpr PartitionedRow kPartitionedRows[] = {
    {"fb_subp#_read_sectors", 2, "sectors read from device memory", "dram_read_transactions"},
    {"fb_subp#_write_sectors", 2, "sectors written to device memory",
     "dram_write_transactions"},
    {"l2_subp#_total_read_sector_queries", 2, "sectors of reads that reach the L2 cache",
     "l2_read_transactions"},
    {"l2_subp#_read_sector_misses", 2, "sectors of reads that miss in the L2 cache",
     "lts__t_sectors_srcnode_gpc_op_read_lookup_miss.sum"},
    {"l2_subp#_read_tex_sector_queries", 2, "sectors of the L1 caches' reads",
     "l2_tex_read_transactions"},
    {"l2_subp#_read_tex_hit_sectors", 2,
     "sectors of the L1 caches' reads that hit in the L2 cache",
     "lts__t_sectors_srcunit_tex_op_read_lookup_hit.sum"},
    {"l2_subp#_read_sysmem_sector_queries", 2, "sectors of reads that are for the host's memory",
     "sysmem_read_transactions"},
    {"l2_subp#_total_write_sector_queries", 2, "sectors of writes that reach the L2 cache",
     "l2_write_transactions"},
    {"l2_subp#_write_sector_misses", 2, "sectors of writes that miss in the L2 cache",
     "lts__t_sectors_srcnode_gpc_op_write_lookup_miss.sum"},
    {"l2_subp#_write_tex_sector_queries", 2, "sectors of the L1 caches' writes",
     "l2_tex_write_transactions"},
    {"l2_subp#_write_tex_hit_sectors", 2,
     "sectors of the L1 caches' writes that hit in the L2 cache",
     "lts__t_sectors_srcunit_tex_op_write_lookup_hit.sum"},
    {"l2_subp#_write_sysmem_sector_queries", 2, "sectors of writes that are for the host's memory",
     "sysmem_write_transactions"},
    {"inst_executed_fma_pipe_s#", 4, "warp instructions in the single-precision units",
     "smsp__inst_executed_pipe_fma.sum"},
    {"inst_executed_fp16_pipe_s#", 4, "warp instructions in the half-precision units",
     "smsp__inst_executed_pipe_fp16.sum | smsp__inst_executed_pipe_fma_type_fp16.sum"},
    {"inst_executed_fp64_pipe_s#", 4, "warp instructions in the double-precision units",
     "smsp__inst_executed_pipe_fp64.sum"},
    {"tensor_pipe_active_cycles_s#", 4, "cycles in which a tensor core is busy",
     "smsp__pipe_tensor_cycles_active.sum"},
};

// For formulas only.
constexpr std::pair<std::string_view, std::string_view> kTerms[] = {
    {"seconds", "gpu__time_duration.sum / 1000000000"},
    // They come from several passes, and so would not add up to all the time of a warp.
    {"stalled",
     "smsp__warp_issue_stalled_no_instruction_per_warp_active.ratio + "
     "smsp__warp_issue_stalled_short_scoreboard_per_warp_active.ratio + "
     "smsp__warp_issue_stalled_wait_per_warp_active.ratio + "
     "smsp__warp_issue_stalled_long_scoreboard_per_warp_active.ratio + "
     "smsp__warp_issue_stalled_drain_per_warp_active.ratio + "
     "smsp__warp_issue_stalled_lg_throttle_per_warp_active.ratio + "
     "(smsp__warp_issue_stalled_tex_throttle_per_warp_active.ratio | 0) + "
     "smsp__warp_issue_stalled_math_pipe_throttle_per_warp_active.ratio + "
     "smsp__warp_issue_stalled_mio_throttle_per_warp_active.ratio + "
     "smsp__warp_issue_stalled_barrier_per_warp_active.ratio + "
     "smsp__warp_issue_stalled_membar_per_warp_active.ratio + "
     "smsp__warp_issue_stalled_not_selected_per_warp_active.ratio + "
     "smsp__warp_issue_stalled_sleeping_per_warp_active.ratio + "
     "smsp__warp_issue_stalled_dispatch_stall_per_warp_active.ratio + "
     "smsp__warp_issue_stalled_misc_per_warp_active.ratio + "
     "smsp__warp_issue_stalled_branch_resolving_per_warp_active.ratio + "
     "(smsp__warp_issue_stalled_imc_miss_per_warp_active.ratio | 0) + "
     "(smsp__warp_issue_stalled_gmma_per_warp_active.ratio | 0)"},
    {"l2_atomic_sectors",
     "lts__t_sectors_srcnode_gpc_op_atom.sum + lts__t_sectors_srcnode_gpc_op_red.sum"},
};
// clang-format on

Spec partition_of(const PartitionedRow& row, int index) {
  std::string name(row.name);
  name.replace(name.find('#'), 1, std::to_string(index));
  // Counts are rounded down, so this gives the remainder to the first partitions.
  const std::string formula = "((" + std::string(row.formula) + ") + " +
                              std::to_string(row.partitions - 1 - index) + ") / " +
                              std::to_string(row.partitions);
  return {.kind = CounterKind::event,
          .name = name,
          .unit = count,
          .description = (row.partitions == 2 ? "Half of the " : "A quarter of the ") +
                         std::string(row.total_of),
          .formula = formula};
}

std::vector<Spec> list_specs() {
  std::vector<Spec> specs;
  const auto add_metrics = [&specs](std::span<const MetricRow> rows, bool in_all) {
    for (const MetricRow& row : rows) {
      specs.push_back({CounterKind::metric, std::string(row.name), row.unit, row.label,
                       std::string(row.description), std::string(row.formula), in_all});
    }
  };
  add_metrics(kMetricRows, true);
  add_metrics(kLinkRows, false);
  for (const EventRow& row : kEventRows) {
    specs.push_back({CounterKind::event, std::string(row.name), count, "",
                     std::string(row.description), std::string(row.formula)});
  }
  for (const PartitionedRow& row : kPartitionedRows) {
    for (int index = 0; index < row.partitions; ++index) specs.push_back(partition_of(row, index));
  }
  return specs;
}

}  // namespace

std::span<const Spec> supported() {
  // Never freed: a program may launch kernels from its static destructors.
  static const auto& specs = *new std::vector(list_specs());
  return specs;
}

const Spec* find_supported(CounterKind kind, std::string_view name) {
  const std::span<const Spec> specs = supported();
  const auto found = std::ranges::find_if(specs, [&](const Spec& spec) {
    return spec.name == name && (spec.kind == CounterKind::event) == (kind == CounterKind::event);
  });
  return found != specs.end() ? &*found : nullptr;
}

std::string_view formula_named(std::string_view name) {
  for (const auto& [term, formula] : kTerms) {
    if (term == name) return formula;
  }
  const Spec* spec = find_supported(CounterKind::metric, name);
  return spec != nullptr ? std::string_view(spec->formula) : "";
}

}  // namespace gprof_lite::trace::counters
