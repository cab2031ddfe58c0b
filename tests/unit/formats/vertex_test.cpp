#include "support/helpers.h"

namespace tenvert::test {

TEST_CASE("Vertex infers what Google's clients leave out") {
  CHECK(read(R"({"intVal": [7]})").held() == "int32[] 7");
  CHECK(read(R"({"uint_val": [7, 8]})").held() == "uint32[2] 7 8");
  CHECK(read(R"({"bytesVal": ["YQ"]})").held() == "bytes[] 'a'");
  CHECK(read(R"({"dtype": 3, "shape": ["1"], "floatVal": ["NaN"], "intVal": null})").held() ==
        "float32[1] NaN");
  CHECK(read(R"({"dtype": "INT16", "shape": [2], "tensorVal": "AQD//w=="})").held() ==
        "int16[2] 1 -1");
  CHECK(read(R"({"inputs": [{}, {"structVal": {"a": {"boolVal": [true]}}}]})").held() ==
        "inputs[1].a bool[] true");
}

TEST_CASE("Vertex warns of what it reads leniently") {
  CHECK(read(R"({"dtype": "FLOAT", "floatVal": [1, 2]})").said() ==
        "warning[shape-missing] floatVal");
  CHECK(read(R"({"floatVal": 1})").said() == "warning[nonstandard-json] floatVal");
  CHECK(read(R"({"floatVal": [NaN]})").said() == "warning[nonstandard-json] floatVal[0]");
  CHECK(read(R"({"floatVal": [1], "ETag": "x"})").said() == "warning[unknown-field] ETag");
  CHECK(read(R"({"tensorVal": "AQ=="})").said() == "warning[reinterpreted] tensorVal");
}

TEST_CASE("Vertex rejects") {
  CHECK(read("{}").said() == "error[empty-input]");
  CHECK(read(R"({"dtype": "FLOAT"})").said() == "error[element-count] floatVal");
  CHECK(read(R"({"dtype": "FLOAT", "intVal": [1]})").said() == "error[wrong-field] intVal");
  CHECK(read(R"({"floatVal": [1], "intVal": [1]})").said() == "error[wrong-field] intVal");
  CHECK(read(R"({"dtype": "FLOAT32", "floatVal": [1]})").said() == "error[unknown-dtype] dtype");
  CHECK(read(R"({"dtype": "INT8", "intVal": [128]})").said() == "error[value-range] intVal[0]");
  CHECK(read(R"({"floatVal": [null]})").said() == "error[value-type] floatVal[0]");
  CHECK(read(R"({"shape": [-1], "floatVal": [1]})").said() == "error[bad-shape] shape");
  CHECK(read(R"({"flaotVal": [1]})").said() == "error[unknown-field] flaotVal");
  CHECK(read(R"({"intVal": [1], "int_val": [2]})").said() == "error[duplicate-field] intVal");
}

TEST_CASE("a change of encoding adds and drops nothing") {
  CHECK(convert(R"({"intVal": [1, 2]})", "pb") == hex("3a 02 01 02"));
  CHECK(convert(hex("3a 02 01 02"), "json") == R"({"intVal":[1,2]})");
  CHECK(convert(testdata("vertex/request.txtpb"), "pb") == testdata("vertex/request.pb"));
}

}  // namespace tenvert::test
