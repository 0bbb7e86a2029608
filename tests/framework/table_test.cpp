#include <cmath>

#include "framework/io/csv.h"
#include "tests/support/support.h"

namespace voxloom::test {
namespace {

using testing::ElementsAre;

TEST(Csv, ReadsTheSameTableHoweverItIsSaved) {
  for (const char* text : {
           "name,x,y\nMüller,1.5,-2\nb,3,4e2\n",
           "name,x,y\r\nMüller,1.5,-2\r\n\r\nb,3,400\r\n,,\r\n",
           "name,x,y\rMüller,1.5,-2\rb,3,400",
           "name;x;y\nMüller;1,5;-2\nb;3;400\n",
           "name\tx\ty\t\nMüller\t1,5\t-2\t\nb\t3\t400\t\n",
           "name, x , y\nMüller, 1.5 , -2\n b ,+3,400\n",
           "\"name\",\"x\",\"y\"\n\"Müller\",\"1.5\",\"-2\"\n\"b\",\"3\",\"400\"\n",
           "Cells of day 2;;\n;;\nname;x;y\nMüller;1.5;-2\nb;3;400\n",
           "sep=;\nname;x;y\nMüller;1,500;-2,0\nb;3;400\n",
           "# name,x,y\nMüller,1.5,-2\nb,3,400\n",
           "# made by hand, twice\nname,x,y\nMüller,1.5,-2\nb,3,400\n",
       }) {
    EXPECT_EQ(formatCsv(parseCsv(text)), "name,x,y\nMüller,1.5,-2\nb,3,400\n") << text;
  }
}

TEST(Csv, TextThatLooksLikeADecimalCommaStaysText) {
  EXPECT_NE(parseCsv(formatCsv(Table({{"0,5", Table::Numbers{1}}}), ',')).find("0,5"), nullptr);
  const Table table({{"pair", Table::Texts{"1,5", "'2,5"}}, {"x", Table::Numbers{14.325, 2}}});
  for (const char separator : {',', '\t'}) {
    const Table back = parseCsv(formatCsv(table, separator));
    EXPECT_EQ(back.columns().front().cells, table.columns().front().cells);
    EXPECT_EQ(back.numbers("x"), table.numbers("x"));
  }
}

TEST(Csv, WhatIsUnclearIsAnErrorThatNamesIt) {
  EXPECT_ERROR(parseCsv(""), "no header");
  EXPECT_ERROR(parseCsv("1,2\n3,4\n"), "no header");
  EXPECT_ERROR(parseCsv("Points, run 3\nx,y\n1,2\n"), "line 1 may be a title or the header");
  EXPECT_EQ(parseCsv("\"Points, run 3\"\nx,y\n1,2\n").rows(), 1);
  EXPECT_EQ(parseCsv("name, note\na, none\nb, 3\n").rows(), 2);
  EXPECT_ERROR(parseCsv("x\n1,5\n"), "line 2 has 2 cells");
  EXPECT_ERROR(parseCsv("x,y\n1,2\n\n3,4,5\n"), "line 4 has 3 cells, but the header on line 1 names 2");
  EXPECT_ERROR(parseCsv("x;y\n1,250;2\n"), "line 2 has '1,250', where the comma may mark decimals or thousands");
  EXPECT_ERROR(parseCsv("x;y\n1.234;2,5\n"), "'1.234', where the point may mark");
  EXPECT_ERROR(parseCsv("x,y\n1,2\n3"), "line 3 has 1 cells");
  EXPECT_ERROR(parseCsv("name\nfoo;bar\nbaz\n"), "line 3 has 1 cells");
  EXPECT_ERROR(save(parseCsv("x\n1\n"), TemporaryFolder() / "a.xlsx"), "does not end in");
  EXPECT_ERROR(parseCsv("x,x\n1,2\n"), "two columns are named 'x'");
  EXPECT_ERROR(parseCsv("x,y\n\"1,2\n"), "on line 2 is never closed");
  EXPECT_ERROR(parseCsv("name,x\nM\xFCller,1\n"), "not UTF-8");
  EXPECT_ERROR(std::ignore = parseCsv("x,y\n1,2\n#N/A,3\n").numbers("x"), "row 2 has the text '#N/A'");
  EXPECT_ERROR(std::ignore = parseCsv("x,y\n1,2\n").numbers("z"), "no column 'z'; it has: x, y");
}

TEST(Csv, AFileKeepsEveryDigitAndEveryLetter) {
  const Table::Texts texts{"=1+1", "'=quoted", "a,\"b\"\nc", " padded ", "-"};
  const Table::Numbers numbers{1.0 / 3, -2e-300, 1e6, std::nan(""), infinity};
  const TemporaryFolder folder;
  for (const char* name : {"table.csv", "table.TSV"}) {
    save(Table({{.name = "@text", .cells = texts}, {.name = "value", .cells = numbers}}), folder / name);
    EXPECT_THAT(contentsOf(folder / name),
                testing::AllOf(testing::StartsWith("'@text"), testing::HasSubstr("\n'=1+1")));
    const DataPtr data = load(folder / name);
    EXPECT_EQ(std::get<Table::Texts>(dataAs<Table>(data)->find("@text")->cells), texts);
    EXPECT_EQ(largestDifference(dataAs<Table>(data)->numbers("VALUE"), numbers), 0);
  }
}

TEST(Csv, IdentifiersStayText) {
  const std::string text = "subject,long,tags,dose\n007,12345678901234567890,\"1,2\",-1\n12,1,3,n/a\n";
  EXPECT_EQ(formatCsv(parseCsv(text)), text);
}

TEST(Csv, ColumnNamesTellTheShape) {
  EXPECT_EQ(parseCsv("X,Y\n1,2\n").shape(), Table::Shape::Points);
  EXPECT_EQ(parseCsv("object,ring,x,y\n").shape(), Table::Shape::Polygons);
  EXPECT_EQ(parseCsv("x,area\n1,2\n").shape(), Table::Shape::None);
  EXPECT_THAT(parseCsv("x,area\n1,2\n3,\n").numbers("area"), ElementsAre(2, testing::IsNan()));
}

}  // namespace
}  // namespace voxloom::test
