#include "base/json_writer.h"

#include <gtest/gtest.h>

#include <vector>

namespace gprof_lite {
namespace {

using Layout = JsonWriter::Layout;

void write_sample(JsonWriter& json) {
  json.object([&] {
    json.member("a", std::vector{1, -2});
    json.member("b", or_null(""));
    json.key("c").object([] {});
    json.member("d", true);
    json.member("e", 2.0);
  });
}

TEST(JsonWriter, EachLayoutHasItsOwnSpacing) {
  const std::pair<Layout, std::string_view> cases[] = {
      {Layout::compact, R"({"a":[1,-2],"b":null,"c":{},"d":true,"e":2.0})"},
      {Layout::spaced, R"({"a": [1, -2], "b": null, "c": {}, "d": true, "e": 2.0})"},
      {Layout::indented,
       "{\n  \"a\": [\n    1,\n    -2\n  ],\n  \"b\": null,\n  \"c\": {},\n  \"d\": true,\n"
       "  \"e\": 2.0\n}"}};
  for (const auto& [layout, expected] : cases) {
    JsonWriter json(layout);
    write_sample(json);
    EXPECT_EQ(json.text(), expected);
  }
}

TEST(JsonWriter, KeysAndTextsOfAnyBytesBecomeAscii) {
  JsonWriter json(Layout::compact);
  json.object([&] { json.member("\"\\", "\n\x1b\xc3\xa9\xff"); });
  EXPECT_EQ(json.text(), R"({"\"\\":"\n\u001b\u00e9\ufffd"})");
}

TEST(JsonWriter, InsertedMembersReadAsIfWrittenInPlace) {
  JsonWriter earlier(Layout::indented, {}, 1);
  earlier.member("b", 2);
  JsonWriter json(Layout::indented);
  json.object([&] {
    json.member("a", 1);
    json.insert_members([&](const Write& write) { write(earlier.text()); });
    json.insert_members([](const Write& write) { write(""); });
    json.member("c", 3);
  });
  EXPECT_EQ(json.text(), "{\n  \"a\": 1,\n  \"b\": 2,\n  \"c\": 3\n}");
}

TEST(JsonWriter, InsertedTextGetsACommaOnlyBetweenMembers) {
  JsonWriter json(Layout::compact);
  json.object([&] {
    for (const std::string_view members : {"", R"("a":1)", "", R"("b":2)"})
      json.insert_members(members);
  });
  EXPECT_EQ(json.text(), R"({"a":1,"b":2})");
}

TEST(JsonWriter, ThousandthsAreExact) {
  JsonWriter json(Layout::compact);
  json.array([&] {
    for (const std::uint64_t number : {0UL, 1020UL, UINT64_MAX}) json.thousandths(number);
  });
  EXPECT_EQ(json.text(), "[0.000,1.020,18446744073709551.615]");
}

TEST(JsonWriter, ALongDocumentIsWrittenInPieces) {
  std::string whole;
  std::size_t longest = 0;
  JsonWriter json(Layout::compact, [&](std::string_view piece) {
    whole += piece;
    longest = std::max(longest, piece.size());
  });
  json.value(std::vector<int>(500'000, 7));
  json.finish("\n");
  EXPECT_EQ(whole.size(), 1'000'002U);
  EXPECT_LT(longest, 100'000U);
}

}  // namespace
}  // namespace gprof_lite
