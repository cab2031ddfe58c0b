#include "report/numbers.h"
#include "report/table.h"
#include "report/validation.h"
#include "support/helpers.h"

namespace tenvert::test {

TEST_CASE("text from a file cannot act on a terminal or a CI runner") {
  CHECK(printable("a\x1b[2J\n\xff\xc2\x9b é") == R"(a\x1b[2J\n\xff\u009b é)");
  CHECK(printable(" ::error::x") == R"( \x3a:error::x)");
  CHECK(printable("x ##[error]") == R"(x ##\x5berror])");
}

TEST_CASE("a GitHub annotation escapes its message and its properties") {
  const FileResult result = {
      "a,b:c", "", {{{Rule::kSyntax, Severity::kError, {}, "100%\r\n"}, 2, 3}}};
  CHECK(render_github(result, {}) ==
        "::error title=syntax,file=a%2Cb%3Ac,line=2,col=3::100%25%0D%0A\n");
}

TEST_CASE("columns count characters, and long lines are cut around the place") {
  const std::string text = "{\r\n\"é" + std::string(500, 'x') + "\": oops}";
  const LocatedFinding located = locate(read(text).findings, Input{"-", {text}}).at(0);
  CHECK(located.line == 2);
  CHECK(located.column == 506);
  CHECK(located.excerpt.substr(located.caret) == "oops}");
  CHECK(located.excerpt.size() < 80);
}

TEST_CASE("a table gives up its dispensable columns first") {
  const std::vector<Column> columns = {
      {"NAME"}, {"EXTRA", Column::Align::kLeft, 1}, {"N", Column::Align::kRight}};
  const std::vector<Row> rows = {{{"名前"}, {"some long text"}, {"12"}}};
  CHECK(render_table(columns, rows, {}) == "NAME  EXTRA            N\n名前  some long text  12\n");
  CHECK(render_table(columns, rows, {.width = 20}) == "NAME   N\n名前  12\n");
}

TEST_CASE("brief numbers have three digits") {
  CHECK(brief(0.031) == "0.0310");
  CHECK(brief(2140.4) == "2140");
  CHECK(brief(99.97) == "100");
  CHECK(brief(1.5e8) == "1.50e+08");
}

}  // namespace tenvert::test
