#include "launcher/cli/command_line.h"

#include <gtest/gtest.h>

#include "launcher/cli/suggestion.h"
#include "launcher/failure.h"

namespace gprof_lite::launcher {
namespace {

using Words = std::vector<std::string>;

std::optional<Status> failure_status(const Words& words) {
  try {
    parse_command_line(words);
    return std::nullopt;
  } catch (const Failure& failure) {
    return failure.status();
  }
}

TEST(CommandLine, OptionsEndAtTheProgram) {
  const Options options = parse_command_line({"--json", "./app", "--log-file", "x", "--", "-h"});
  EXPECT_TRUE(options.json);
  EXPECT_FALSE(options.log_file || options.help);
  EXPECT_EQ(options.command, (Words{"./app", "--log-file", "x", "--", "-h"}));
}

TEST(CommandLine, OptionsEndAtTwoDashes) {
  EXPECT_EQ(parse_command_line({"--", "-odd", "--", "--json"}).command,
            (Words{"-odd", "--", "--json"}));
}

TEST(CommandLine, ValuesMayFollowAnEqualsSignInAnyCaseAndTheLastWins) {
  EXPECT_FALSE(parse_command_line({"--profile-from-start=OFF", "a"}).tracing.from_start);
  EXPECT_TRUE(parse_command_line({"--profile-from-start", "off", "--profile-from-start", "on", "a"})
                  .tracing.from_start);
  EXPECT_EQ(parse_command_line({"--log-file", "A", "--log-file=[B,c]=", "a"}).log_file, "[B,c]=");
}

TEST(CommandLine, ShortFlagsCombine) {
  const Options options = parse_command_line({"-sfo", "out", "-u", "MS", "a"});
  EXPECT_TRUE(options.overwrite && options.views.gpu_summary && options.views.api_summary);
  EXPECT_EQ(options.export_profile, "out");
  EXPECT_EQ(options.style.time_unit, reporters::TimeUnit::ms);
}

TEST(CommandLine, OldSpellingsMeanWhatTheNewOnesDo) {
  const Options old =
      parse_command_line({"--output-profile", "x", "--no-demangling", "--concurrent-kernel-off",
                          "--profile-from-start-off", "a"});
  const Options current =
      parse_command_line({"-o", "x", "--demangling", "off", "--concurrent-kernels", "off",
                          "--profile-from-start", "off", "a"});
  EXPECT_EQ(old.tracing, current.tracing);
  EXPECT_FALSE(old.tracing.from_start || old.tracing.concurrent_kernels || old.style.demangle);
  EXPECT_EQ(old.export_profile, "x");
  EXPECT_FALSE(old.views.any());
}

TEST(CommandLine, EveryWordAfterAnImportIsAProfileOrAnOption) {
  const Options options =
      parse_command_line({"-i", "a.nvvp", "b.nvvp", "--csv", "-i", "c.nvvp", "--", "-d.nvvp"});
  EXPECT_EQ(options.imports, (Words{"a.nvvp", "b.nvvp", "c.nvvp", "-d.nvvp"}));
  EXPECT_TRUE(options.style.csv);
  EXPECT_EQ(failure_status({"-i", "a.nvvp", "sh"}), Status::bad_option);
}

TEST(CommandLine, EveryUnsupportedOptionGivesOneNotice) {
  for (const OptionSpec& option : option_table()) {
    if (option.group != OptionGroup::unsupported) continue;
    Words words{std::string(option.long_name())};
    if (!option.value.empty()) words.emplace_back("1");
    words.emplace_back("app");
    const Options options = parse_command_line(words);
    EXPECT_EQ(options.command, Words{"app"});
    ASSERT_EQ(options.notices.size(), 1U);
    EXPECT_TRUE(options.notices[0].message.starts_with(words[0]));
  }
}

TEST(Suggestions, FindTheIntendedOption) {
  EXPECT_EQ(suggest_option("--print-gpu-trase"), "--print-gpu-trace");
  EXPECT_EQ(suggest_option("--print_gpu_trace"), "--print-gpu-trace");
  EXPECT_EQ(suggest_option("\u2013print\u2011gpu\u2011trace"), "--print-gpu-trace");
  EXPECT_EQ(suggest_option("--gpu-trace"), "--print-gpu-trace");
  EXPECT_EQ(suggest_option("\u2014CSV"), "--csv");
  EXPECT_EQ(suggest_option("--logfile=x"), "--log-file");
  EXPECT_EQ(suggest_option("\u2013fo"), "-fo");
  EXPECT_EQ(suggest_option("--nothing-like-it"), std::nullopt);
}

TEST(CommandLine, MistakesGetNvprofsStatuses) {
  EXPECT_EQ(failure_status({"--json"}), Status::no_application);
  EXPECT_EQ(failure_status({"--"}), Status::no_application);
  EXPECT_EQ(failure_status({"--jso", "a"}), Status::bad_option);
  EXPECT_EQ(failure_status({"--json", "-x", "--json", "a"}), Status::bad_option);
  EXPECT_EQ(failure_status({"--json=false", "a"}), Status::bad_option);
  EXPECT_EQ(failure_status({"--profile-from-start", "./app"}), Status::bad_option);
  EXPECT_EQ(failure_status({"-output-profile", "x", "a"}), Status::bad_option);
  EXPECT_EQ(failure_status({"--json", "--csv", "a"}), Status::bad_option);
  EXPECT_EQ(failure_status({"-i", "x", "-o", "y"}), Status::bad_option);
  EXPECT_EQ(failure_status({"-t", "0", "a"}), Status::bad_option);
  EXPECT_EQ(failure_status({"--trace", "gpu,", "a"}), Status::bad_option);
  EXPECT_EQ(failure_status({"--unified-memory-profiling", "on", "a"}), Status::bad_option);
  EXPECT_EQ(failure_status({"--aggregate-mode-off"}), Status::bad_option);
  EXPECT_EQ(failure_status({"-o", "--csv", "a"}), Status::missing_value);
  EXPECT_EQ(failure_status({"-o", "-f", "a"}), Status::missing_value);
  EXPECT_EQ(failure_status({"--log-file"}), Status::missing_value);
  EXPECT_EQ(failure_status({"--log-file", "--json", "a"}), Status::missing_value);
  EXPECT_EQ(failure_status({"--log-file", "", "a"}), Status::missing_value);
  EXPECT_EQ(failure_status({"--log-file=", "a", "b"}), Status::missing_value);
}

}  // namespace
}  // namespace gprof_lite::launcher
