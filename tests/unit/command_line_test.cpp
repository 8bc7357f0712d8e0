#include "launcher/command_line.h"

#include <gtest/gtest.h>

#include "launcher/failure.h"

namespace gprof_lite::launcher {
namespace {

using Words = std::vector<std::string>;

std::optional<Status> refusal(const Words& words) {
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

TEST(CommandLine, MistakesGetNvprofsStatuses) {
  EXPECT_EQ(refusal({"--json"}), Status::no_application);
  EXPECT_EQ(refusal({"--"}), Status::no_application);
  EXPECT_EQ(refusal({"--jso", "a"}), Status::bad_option);
  EXPECT_EQ(refusal({"--json", "-x", "--json", "a"}), Status::bad_option);
  EXPECT_EQ(refusal({"--json=false", "a"}), Status::bad_option);
  EXPECT_EQ(refusal({"--profile-from-start", "./app"}), Status::bad_option);
  EXPECT_EQ(refusal({"--log-file"}), Status::missing_value);
  EXPECT_EQ(refusal({"--log-file", "--json", "a"}), Status::missing_value);
  EXPECT_EQ(refusal({"--log-file", "", "a"}), Status::missing_value);
  EXPECT_EQ(refusal({"--log-file=", "a", "b"}), Status::missing_value);
}

}  // namespace
}  // namespace gprof_lite::launcher
