#include "report/hints.h"
#include "support/helpers.h"

namespace tenvert::test {
namespace {

bool names_cause(Bytes text, std::string_view cause) {
  const Outcome outcome = read(text);
  const Finding& finding = outcome.findings.all().at(0);
  return outcome.findings.has_errors() &&
         (finding.message + worded(finding.help)).find(cause) != std::string::npos;
}

}  // namespace

TEST_CASE("JSON as people save it gives the clean result") {
  CHECK(read("\xef\xbb\xbf{\r\n\t\"floatVal\": [1,\r\n2]\r\n}\r\n").held() == "float32[2] 1.0 2.0");
  CHECK(read("\xef\xbb\xbf"
             "dtype: FLOAT\r\nfloat_val: 1\r\n")
            .held() == "float32[] 1.0");
}

TEST_CASE("files that were joined with cat may keep their byte order marks") {
  CHECK(read("[1]\n\xef\xbb\xbf[2]\n\xef\xbb\xbf").held() == "int64[2, 1] 1 2");
}

TEST_CASE("JSON that the grammar forbids gets a message that names the cause") {
  CHECK(names_cause("```json\n{\"floatVal\": [1]}\n```", "code fence"));
  CHECK(names_cause("// a request\n{\"floatVal\": [1]}", "comment"));
  CHECK(names_cause("{'floatVal': [1]}", "single quotes"));
  CHECK(names_cause("{“floatVal”: [1]}", "curly"));
  CHECK(names_cause(R"({"floatVal": [1, nan]})", "NaN"));
  CHECK(names_cause(R"({"boolVal": [True]})", "Python"));
  CHECK(names_cause(R"({"floatVal": [None]})", "Python"));
  CHECK(names_cause(R"({"floatVal": [1,]})", "comma"));
  CHECK(names_cause(R"({"shape": [2], "floatVal": [1,5, 2,5]})", "decimal comma"));
  CHECK(names_cause(R"({"floatVal": ["1,5"]})", "decimal comma"));
}

TEST_CASE("a wrong file is named") {
  CHECK(names_cause("", "empty"));
  CHECK(names_cause(hex("ff fe 7b 00 7d 00"), "UTF-16"));
  CHECK(names_cause(hex("7b 00 7d 00"), "UTF-16"));
  CHECK(names_cause("version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n", "LFS"));
  CHECK(names_cause(hex("1f 8b 08 00"), "compressed data ends"));
  CHECK(names_cause(hex("80 04 95 00"), "pickle"));
  CHECK(names_cause(hex("00 00 00 00 09 08 03"), "gRPC frame"));

  CHECK(convert(testdata("models/triton/config.pbtxt"), "npz") == "error[unknown-format]");
  CHECK(names_cause(R"({"error": {"code": 400, "message": "no such endpoint"}})",
                    "no such endpoint"));
}

TEST_CASE("a bad line of a stream does not hide the later ones") {
  CHECK(read("{\"intVal\":[1]}\n{\"intVal\":[1,]}\n{\"intVal\":[1.5]}\n").said() ==
        "error[syntax] [1].intVal; error[value-type] [2].intVal[0]");
  CHECK(read("data: {\"intVal\":[1]}\n\ndata: {\"intVal\":[2]}\n\ndata: [DONE]\n").held() ==
        "[0] int32[] 1; [1] int32[] 2");
}

}  // namespace tenvert::test
