#include "base/text.h"
#include "encoding/yaml/to_json.h"
#include "support/helpers.h"

namespace tenvert::test {
namespace {

// The JSON without its last newline, or "rule@offset".
std::string from_yaml(Bytes yaml) {
  try {
    return std::string(trim(yaml_to_json(yaml).json.view));
  } catch (const DataError& data_error) {
    const Finding& finding = data_error.finding;
    return std::string(info(finding.rule).id) + '@' + std::to_string(finding.place.offset.value());
  }
}

}  // namespace

TEST_CASE("YAML scalars keep their values") {
  CHECK(from_yaml("[1.50, +1, -.5, 2., 1e3, 0x1f, 007, -0.0, 123456789012345678901234567890]") ==
        "[1.50,1,-0.5,2.0,1e3,31,7,-0.0,123456789012345678901234567890]");
  CHECK(from_yaml("[.nan, .inf, -.INF, True, ~, null]") ==
        "[NaN,Infinity,-Infinity,true,null,null]");
  CHECK(from_yaml("[y, '1', 'no', 2024-01-31, 1.2.3, 0..9, -x, \"a\\nb\"]") ==
        R"(["y","1","no","2024-01-31","1.2.3","0..9","-x","a\nb"])");
  CHECK(from_yaml("{no: , 010: !!str 5, f: !!float 1, b: !!bool on}") ==
        R"({"no":null,"010":"5","f":1.0,"b":true})");
  CHECK(from_yaml("!!binary |\n  aGVs\n  bG8=\n") == R"({"b64":"aGVsbG8="})");
}

TEST_CASE("YAML that has no one meaning in JSON is refused") {
  for (const std::string word : {"no", "On", "010", "09", "0o7", "0b1", "1_000", "1:30", "-0x1",
                                 "!!int 1.5", "!!binary '*'", "!mine 1", "!!set {a}"}) {
    CAPTURE(word);
    CHECK(from_yaml("a: " + word) == "value-type@3");
  }
  CHECK(from_yaml("[1]: 2") == "value-type@0");
  CHECK(from_yaml("<<: 2") == "value-type@0");
}

TEST_CASE("YAML documents become lines, and repeated keys stay") {
  CHECK(from_yaml("---\na: 1\na: 2\n---\n- 3\n---\n") == "{\"a\":1,\"a\":2}\n[3]");
  CHECK(from_yaml("# nothing\n").empty());
  CHECK(from_yaml({}).empty());
}

TEST_CASE("YAML aliases and merge keys are expanded") {
  CHECK(from_yaml("[&a [1, &b k], *a, {*b : 2}]") == R"([[1,"k"],[1,"k"],{"k":2}])");
  CHECK(from_yaml("- &a {p: 1, q: 2}\n- &b {<<: [{p: 3}, *a], q: 4}\n- {r: 5, <<: *b}") ==
        R"([{"p":1,"q":2},{"q":4,"p":3},{"r":5,"q":4,"p":3}])");
  CHECK(from_yaml("&a [*a]") == "syntax@4");
}

TEST_CASE("YAML that grows without bounds meets a limit") {
  std::string bomb = "- &a [0]\n";
  for (char name = 'b'; name <= 'z'; ++name) {
    bomb += std::string("- &") + name + " [";
    for (int i = 0; i < 9; ++i) bomb += std::string("*") + static_cast<char>(name - 1) + ", ";
    bomb += "]\n";
  }
  CHECK(from_yaml(bomb).starts_with("limit@"));
  CHECK(from_yaml(std::string(100'000, '[')) == "limit@256");
  const std::string open(200, '[');
  const std::string close(200, ']');
  CHECK(from_yaml("- &a " + open + close + "\n- " + open + "*a" + close).starts_with("limit@"));
}

TEST_CASE("YAML offsets count bytes") {
  const std::string yaml = "\xef\xbb\xbf# é\r\nnaïve: [1, 22]\r\nlast: 3\r\n";
  const YamlAsJson result = yaml_to_json(yaml);
  CHECK(result.source_offset(result.json.view.find("22")) == yaml.find("22"));
  CHECK(result.source_offset(result.json.view.find("\"last")) == yaml.find("last"));
  CHECK(from_yaml("é:\n\t- 1") == "syntax@4");
  CHECK(from_yaml("a: \xff") == "syntax@3");
}

}  // namespace tenvert::test
