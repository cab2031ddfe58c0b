#include "support/helpers.h"

namespace tenvert::test {
namespace {

std::string tf_json(std::string_view dtype, int size, std::string_view values) {
  return R"({"dtype": ")" + std::string(dtype) + R"(", "tensorShape": {"dim": [{"size": )" +
         std::to_string(size) + "}]}" + std::string(values) + "}";
}

std::string format_of(Bytes bytes) { return name_of(read(bytes).format); }

}  // namespace

TEST_CASE("TensorFlow fills with the last value") {
  CHECK(read(tf_json("DT_INT32", 3, "")).held() == "int32[3] 0 0 0");
  CHECK(read(tf_json("DT_INT32", 3, R"(, "intVal": [7])")).said().empty());
  const Outcome filled = read(tf_json("DT_INT32", 3, R"(, "intVal": [7, 8])"));
  CHECK(filled.held() == "int32[3] 7 8 8");
  CHECK(filled.said() == "warning[filled-values] intVal");
}

TEST_CASE("TensorFlow's own encodings are read") {
  CHECK(read(tf_json("DT_HALF", 1, R"(, "halfVal": [15360])")).held() == "float16[1] 1.0");
  CHECK(read(tf_json("DT_STRING", 3, R"(, "tensorContent": "AgABYWJj")")).held() ==
        "bytes[3] 'ab' '' 'c'");
  CHECK(read(tf_json("DT_COMPLEX64", 1, R"(, "scomplexVal": [1, -2])")).held() ==
        "complex64[1] 1.0-2.0j");
}

TEST_CASE("what TensorFlow would ignore is an error") {
  CHECK(read(tf_json("DT_INT32", 1, R"(, "intVal": [1, 2])")).said() ==
        "error[element-count] intVal");
  CHECK(read(tf_json("DT_INT32", 1, R"(, "floatVal": [1])")).said() ==
        "error[wrong-field] floatVal");
  CHECK(read(tf_json("DT_UINT8", 1, R"(, "intVal": [300])")).said() ==
        "error[value-range] intVal[0]");
  CHECK(read(tf_json("DT_COMPLEX64", 1, R"(, "scomplexVal": [1])")).said() ==
        "error[element-count] scomplexVal");
  CHECK(read(tf_json("DT_RESOURCE", 1, "")).said() == "error[unsupported-dtype] dtype");
  CHECK(read(tf_json("DT_DOUBLE", 1 << 30, "")).said() == "error[limit] tensorShape");
}

TEST_CASE("ONNX packs small integers, and has no fill rule") {
  CHECK(read(hex("08 03 10 16 4a 02 e1 03")).held() == "int4[3] 1 -2 3");
  CHECK(read(R"({"dims": [5], "dataType": 25, "int32Data": [57, 1]})").held() ==
        "uint2[5] 1 2 3 0 1");
  CHECK(read(R"({"dims": [2], "dataType": 1, "floatData": [1]})").said() ==
        "error[element-count] floatData");
  CHECK(read(R"({"dims": [1], "dataType": 99})").said() == "error[unknown-dtype] dataType");
  CHECK(read(R"({"dims": [1], "dataType": 8, "rawData": "YQ=="})").said() ==
        "error[wrong-field] rawData");
  CHECK(read(R"({"dims": [1], "dataType": 9, "rawData": "Ag=="})").said() ==
        "error[value-range] rawData");
}

TEST_CASE("binary protos are told apart by structure") {
  CHECK(format_of(hex("08 01 12 04 12 02 08 02 22 08 00 00 80 3f 00 00 00 40")) == "tf:pb");
  CHECK(format_of(hex("08 02 10 01 4a 08 00 00 80 3f 00 00 00 40")) == "onnx:pb");
  CHECK(format_of(testdata("vertex/matrix.pb")) == "vertex:pb");
  CHECK(format_of(testdata("oip/request.pb")) == "oip-request:pb");
  CHECK(format_of(testdata("onnx/sequence.pb")) == "onnx-sequence:pb");
}

TEST_CASE("a proto of text may open like JSON, at any length") {
  for (size_t length = 1; length < 130; ++length) {
    const std::string json =
        R"({"outputs":[{"stringVal":[")" + std::string(length, 'a') + R"("]}]})";
    CHECK(convert(convert(json, "pb"), "json") == json);
  }
}

TEST_CASE("an OIP response with an empty output is no request") {
  CHECK(format_of(convert(R"({"outputs":[{"name":"y","datatype":"FP32","shape":[0],"data":[]}]})",
                          "pb")) == "oip-response:pb");
}

TEST_CASE("a filled string counts with its length") {
  CHECK(
      read(tf_json("DT_STRING", 100000000, R"(, "stringVal": [")" + std::string(40, 'a') + R"("])"))
          .said() == "error[limit] tensorShape");
}

TEST_CASE("a broken Vertex tensor does not pass as a sound TensorFlow one") {
  // INT32 in TensorFlow's numbers, with one value in the field that both call int_val.
  CHECK(read(hex("08 03 3a 01 05")).said() == "error[wrong-field] intVal");
  CHECK(read(testdata("tensorflow/matrix.pb").substr(0, 20)).said() == "error[truncated]");
}

}  // namespace tenvert::test
