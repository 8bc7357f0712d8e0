// fill_page TEMPLATE PAGE: copies a template, with each line that is a @NAME@ below replaced by a
// part made from the table of options. It avoids fmt, which takes far longer to compile than the
// rest.

#include <algorithm>
#include <cstdio>
#include <exception>
#include <fstream>
#include <initializer_list>
#include <stdexcept>
#include <string>

#include "launcher/cli/help.h"
#include "launcher/cli/options.h"
#include "trace/counters/table.h"

namespace gprof_lite::packaging {
namespace {

using launcher::Heading;
using launcher::OptionGroup;
using launcher::OptionSpec;

std::string concat(std::initializer_list<std::string_view> pieces) {
  std::string result;
  for (const std::string_view piece : pieces) result += piece;
  return result;
}

std::string replaced(std::string_view text, char old, std::string_view with) {
  std::string result;
  for (const char& letter : text) result += letter == old ? with : std::string_view(&letter, 1);
  return result;
}

std::string markdown_options() {
  std::string text;
  for (const Heading& heading : launcher::headings()) {
    text += concat({"\n## ", heading.title, "\n\n| Flag | ", heading.column, " |\n|---|---|\n"});
    for (const OptionSpec& option : launcher::option_table()) {
      if (option.group != heading.group) continue;
      text += concat({"| `", replaced(usage_of(option), '|', "\\|"), "` | ", option.help, " |\n"});
    }
  }
  return text;
}

// A plain hyphen is typeset as one that cannot be searched for or pasted into a shell.
std::string roff(std::string_view text) {
  return "\\&" + replaced(replaced(text, '\\', "\\e"), '-', "\\-");
}

std::string man_entry(std::string_view term, std::string_view meaning) {
  return concat({".TP\n\\fB", roff(term), "\\fR\n", roff(meaning), "\n"});
}

std::string man_examples() {
  std::string text;
  for (const launcher::Example& example : launcher::examples()) {
    text += man_entry(concat({"gprof-lite ", example.arguments}), example.result);
  }
  return text;
}

std::string man_options() {
  std::string text;
  for (const Heading& heading : launcher::headings()) {
    text += concat({".SS ", roff(heading.title), "\n"});
    const bool is_alias = heading.group == OptionGroup::old_spelling;
    for (const OptionSpec& option : launcher::option_table()) {
      if (option.group != heading.group) continue;
      text += man_entry(usage_of(option), is_alias ? concat({"The same as ", option.help, "."})
                                                   : std::string(option.help));
    }
  }
  return text;
}

// Old spellings and unsupported options are not offered.
std::string bash_options() {
  std::string text;
  for (const OptionSpec& option : launcher::option_table()) {
    if (option.group > OptionGroup::general) continue;
    text += concat({"    ", option.long_name(), "\n"});
  }
  return text;
}

std::string bash_values() {
  std::string text;
  for (const OptionSpec& option : launcher::option_table()) {
    if (option.value.empty()) continue;
    text +=
        concat({"    ", replaced(option.names, ',', " | "), ") takes='", option.value, "' ;;\n"});
  }
  return text;
}

template <trace::CounterKind Kind>
std::string bash_counters() {
  std::string text;
  for (const trace::counters::Spec& spec : trace::counters::supported()) {
    if (spec.kind == Kind) text += concat({"      ", spec.name, "\n"});
  }
  return text;
}

struct Part {
  std::string_view line;
  std::string (*make)();
};

constexpr Part kParts[] = {
    {"@MARKDOWN_OPTIONS@", markdown_options},
    {"@MAN_EXAMPLES@", man_examples},
    {"@MAN_OPTIONS@", man_options},
    {"    @BASH_OPTIONS@", bash_options},
    {"    @BASH_VALUES@) ;;", bash_values},
    {"      @BASH_METRICS@", bash_counters<trace::CounterKind::metric>},
    {"      @BASH_EVENTS@", bash_counters<trace::CounterKind::event>},
};

void fill(const char* template_path, const char* page_path) {
  std::ifstream source(template_path);
  if (!source) throw std::runtime_error(concat({"cannot read ", template_path}));
  std::ofstream page(page_path);
  for (std::string line; std::getline(source, line);) {
    const auto* part = std::ranges::find(kParts, line, &Part::line);
    page << (part != std::end(kParts) ? part->make() : line + '\n');
  }
  if (!page.flush()) throw std::runtime_error(concat({"cannot write ", page_path}));
}

}  // namespace
}  // namespace gprof_lite::packaging

int main(int argc, char** argv) {
  try {
    if (argc != 3) throw std::runtime_error("usage: fill_page TEMPLATE PAGE");
    gprof_lite::packaging::fill(argv[1], argv[2]);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "fill_page: %s\n", error.what());
    return 1;
  }
}
