#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace samples {

// Reads `--name value` and `--name=value` into variables, which must outlive the parser. What a
// variable holds when it is added is the option's default.
class OptionParser {
 public:
  OptionParser(std::string program, std::string description);

  void add_flag(const std::string& name, bool& target, const std::string& help);
  void add_integer(const std::string& name, int& target, int min, int max, const std::string& help);
  void add_real(const std::string& name, double& target, double min, double max,
                const std::string& help);
  void add_choice(const std::string& name, std::string& target,
                  const std::vector<std::string>& choices, const std::string& help);

  // Returns false if it printed the help, so there is nothing to run. Throws UsageError.
  [[nodiscard]] bool parse(int argc, char** argv) const;

 private:
  struct Option {
    std::string name;
    std::string placeholder;  // Empty for a flag.
    std::string help;
    std::function<void(std::string_view)> store;
  };

  [[nodiscard]] const Option& find(std::string_view name) const;
  void print_help() const;

  std::string program_;
  std::string description_;
  std::vector<Option> options_;
};

}  // namespace samples
