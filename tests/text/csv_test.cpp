#include "text/csv.hpp"

#include <gtest/gtest.h>

#include "model/strf.hpp"

namespace wattmark {
namespace {

using NumberedRows = std::vector<std::string>;

NumberedRows numbered_rows(std::string_view text) {
  CsvReader reader{LineReader(bytes_of(text))};
  NumberedRows rows;
  while (const auto row = reader.next()) rows.push_back(strf("{} {}", reader.number(), *row));
  return rows;
}

TEST(CsvRows, HoldQuotedLineBreaksAndKeepTheirLineNumbers) {
  EXPECT_EQ(numbered_rows("a;\"b\r\n\"\"c\"\"\";\"d\ne\"\n1;2;3\n"),
            (NumberedRows{"1 a;\"b \"\"c\"\"\";\"d e\"", "4 1;2;3"}));
}

TEST(CsvRows, AreNotJoinedByAStrayQuote) {
  EXPECT_EQ(numbered_rows("\"A title\n\"a\",\"b\"\n"),
            (NumberedRows{"1 \"A title", "2 \"a\",\"b\""}));
  EXPECT_EQ(numbered_rows("1,27\"\n2,32\"\n"), (NumberedRows{"1 1,27\"", "2 2,32\""}));
  EXPECT_EQ(numbered_rows("1,\"x\n2,y\n3,z"), (NumberedRows{"1 1,\"x", "2 2,y", "3 3,z"}));
}

TEST(CsvRows, OnlyTheLastCanBeCutShort) {
  CsvReader reader{LineReader(bytes_of("1,\"x\n2,y"))};
  reader.next();
  EXPECT_TRUE(reader.line_was_ended());
  reader.next();
  EXPECT_FALSE(reader.line_was_ended());
}

}  // namespace
}  // namespace wattmark
