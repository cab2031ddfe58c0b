#include <fmt/format.h>

#include "containers/tfrecord.h"
#include "support/helpers.h"

namespace tenvert::test {
namespace {

std::string oip_body(std::string_view rest) {
  return fmt::format(R"({{"inputs":[{{"name":"x","shape":[2],{}}}]}})", rest);
}

}  // namespace

TEST_CASE("rows become tensors with a batch dimension") {
  CHECK(read(R"({"instances": [{"a": [1, 2], "b": {"c": 0.5}}]})").held() ==
        "a int64[1, 2] 1 2; b.c float64[1] 0.5");
  CHECK(read(R"({"instances": [["RL", 8450], ["RM", 1]]})").held() ==
        "[0] string[2] 'RL' 'RM'; [1] int64[2] 8450 1");
  CHECK(read(R"({"predictions": [{"b64": "YQ=="}]})").held() == "bytes[1] 'a'");
  CHECK(read("[1]\n[2]\n").held() == "int64[2, 1] 1 2");
  CHECK(read(R"({"instances": [[1], [2, 3]]})").said() == "error[ragged] instances[1]");
  CHECK(read(R"({"instances": [{"a": 1}, {}]})").said() == "error[missing-field] instances[1].a");
}

TEST_CASE("a large file of rows reads as a small one does") {
  std::string lines;
  for (int i = 0; i < 12000; ++i)
    lines += fmt::format("{{\"n\": {}, \"pad\": \"{:90}\"}}\n", i, "");
  const Outcome promoted = read(lines + "{\"pad\": \"\", \"n\": 0.5}\n");
  CHECK(promoted.said().empty());
  std::vector<double> expected(12001, 0.5);
  for (size_t i = 0; i < 12000; ++i) expected[i] = static_cast<double>(i);
  CHECK(identical(promoted.tensors().at(0).tensor, vector_of(DType::kFloat64, expected)));
  CHECK(read(lines + "{\"n\": [1], \"pad\": \"\"}\n").said() == "error[ragged] instances[12000].n");
}

TEST_CASE("each writer follows its server") {
  const std::string tensors =
      R"({"structVal": {"i": {"shape": [1], "int64Val": [5]}, "x": {"shape": [1], "floatVal": ["NaN"]}}})";
  CHECK(convert(tensors, "instances") == R"({"instances":[{"i":5,"x":NaN}]})");
  CHECK(convert(tensors, "tf-request") == R"({"inputs":{"i":[5],"x":[NaN]}})");
  CHECK(convert(R"({"x": {"b64": "/w=="}})", "oip-request") == "error[lossy] x");
  CHECK(read(oip_body(R"("datatype":"FP16","data":[1,2])")).said() ==
        "warning[unsupported-dtype] x");
}

TEST_CASE("OIP keeps its fields through gRPC") {
  const std::string body =
      R"({"model_name":"m","id":"1","parameters":{"a":true,"b":-1,"c":0.5,"d":"s"},)"
      R"("inputs":[{"name":"x","shape":[1],"datatype":"BYTES","parameters":{"p":1},"data":["a"]}],)"
      R"("outputs":[{"name":"y","parameters":{"classification":2}}]})";
  CHECK(convert(convert(body, "pb"), "json") == body);
  CHECK(convert(body, "tf-request:pb") == "warning[lossy]");
}

TEST_CASE("OIP's binary extension is read") {
  const std::string head = oip_body(R"("datatype":"INT8","parameters":{"binary_data_size":2})");
  CHECK(read(head + "\n\xff").held() == "x int8[2] 10 -1");
  CHECK(read(head + "a").said() == "error[truncated] inputs[0].parameters.binary_data_size");
  CHECK(read(head + "abc").said() == "error[element-count]");
}

TEST_CASE("OIP rejects") {
  CHECK(read(oip_body(R"("datatype":"FLOAT","data":[1,2])")).said() ==
        "error[unknown-dtype] x.datatype");
  CHECK(read(oip_body(R"("datatype":"FP32","data":[1])")).said() == "error[element-count] x.data");
  CHECK(read(oip_body(R"("datatype":"FP32")")).said() == "error[missing-field] x");
  CHECK(read(oip_body(R"("datatype":"BOOL","data":[0,1])")).said() ==
        "error[value-type] x.data[0]");
}

TEST_CASE("a TFRecord has TensorFlow's checksums") {
  const std::string record = emit_to_string([](const Sink& sink) { write_record("abc", sink); });
  CHECK(record == hex("03 00 00 00 00 00 00 00 b0 99 49 0e 61 62 63 6e 57 f1 21"));
  std::string warmup = convert(R"({"x": [1]})", "tf-warmup");
  CHECK(read(warmup + warmup).held() == "[0].x int64[1] 1; [1].x int64[1] 1");
  warmup[warmup.size() - 5] = 1;
  CHECK(read(warmup).said() == "error[corrupt]");
}

}  // namespace tenvert::test
