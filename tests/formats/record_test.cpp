#include "formats/record.hpp"

#include <gtest/gtest.h>

#include "formats/embedded_json.hpp"
#include "model/error.hpp"

namespace wattmark {
namespace {

TEST(JsonRecords, SpellEachNumberOneWayAndLeaveStringsAlone) {
  const Record record =
      read_json(R"({"a": 1.50, "b": 5e2, "c": 18446744073709551615, "d": "1.50", "e": true})");
  EXPECT_EQ(record["a"].text, "1.5");
  EXPECT_EQ(record["b"].text, "500.0");
  EXPECT_EQ(record["c"].text, "18446744073709551615");
  EXPECT_EQ(record["d"].text, "1.50");
  EXPECT_EQ(record["e"].text, "true");
}

TEST(JsonRecords, TakeTheLastOfARepeatedKey) {
  EXPECT_EQ(read_json(R"({"a": 1, "b": [1, 1], "a": 2})")["a"].number(), 2);
}

TEST(JsonRecords, AreFoundAmongLogLinesAndNumbersThatAreNotFinite) {
  const std::vector<Record> found = json_objects_in(
      "starting\n{\n\"rate\": 5,\nwarning: slow\n\"a\": -nan,\n\"b\": Infinity\n}\ndone\n", "rate");
  ASSERT_EQ(found.size(), 1);
  EXPECT_EQ(found[0]["rate"].number(), 5);
  EXPECT_FALSE(found[0]["a"]);
  EXPECT_FALSE(found[0]["b"]);
}

TEST(JsonRecords, ThatAreNotJsonAreRefused) {
  for (const char* text : {"", "404 not found", R"({"a": 1)", R"({"a": 1,})", "[1 2]"}) {
    EXPECT_THROW(read_json(text), Error) << text;
  }
}

}  // namespace
}  // namespace wattmark
