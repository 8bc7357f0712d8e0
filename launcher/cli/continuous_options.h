// The options of --continuous, and what cannot be combined with it.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

namespace gprof_lite::launcher {

struct Options;
struct OptionSpec;

struct ListenAddress {
  std::string host;
  std::uint16_t port;

  [[nodiscard]] std::string text() const;
};

struct ContinuousOptions {
  double budget = 0.5;  // percent
  std::optional<std::string> metrics_file;
  std::optional<ListenAddress> metrics_address;
  std::optional<std::string> rolling_folder;
  std::chrono::nanoseconds rolling_period = std::chrono::minutes(10);
  std::uint32_t rolling_count = 1000;
  std::uint32_t rolling_mb = 1024;
  std::optional<int> trace_signal;

  // FILE or [HOST]:PORT. Throws std::invalid_argument.
  void export_metrics(const std::string& where);
};

// Settles what is traced, before the other options are checked. Throws Failure.
void finalize_continuous(Options& options, std::span<const OptionSpec* const> given);

}  // namespace gprof_lite::launcher
