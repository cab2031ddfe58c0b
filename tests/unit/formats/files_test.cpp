#include "support/helpers.h"

namespace tenvert::test {
namespace {

std::string npy_file(std::string_view descr, std::string_view shape, Bytes data) {
  const std::string header = "{'descr': " + std::string(descr) +
                             ", 'fortran_order': False, 'shape': " + std::string(shape) + ", }\n";
  return hex("93 4e 55 4d 50 59 01 00") + little_endian(static_cast<uint16_t>(header.size())) +
         header + std::string(data);
}

std::string safetensors_file(std::string_view header, Bytes data) {
  return little_endian(uint64_t{header.size()}) + std::string(header) + std::string(data);
}

}  // namespace

TEST_CASE(".npy reads Python 2 headers, and opaque items by --dtype") {
  CHECK(read(npy_file("'|u1'", "(1L, 2L)", "ab")).held() == "uint8[1, 2] 97 98");
  CHECK(read(npy_file("'|V2'", "(1,)", hex("80 3f")), {.dtype = DType::kBfloat16}).held() ==
        "bfloat16[1] 1.0");
}

TEST_CASE(".npy rejects") {
  CHECK(read(npy_file("'|u1'", "(3,)", "ab")).said() == "error[truncated]");
  CHECK(read(npy_file("'|u1'", "(1,)", "ab")).said() == "warning[trailing-data]");
  CHECK(read(npy_file("'|u1'", "(-1,)", "")).said() == "error[bad-shape]");
  CHECK(read(npy_file("[('a', '<f8', (0, 9223372036854775807))]", "(1,)", "")).said() ==
        "error[bad-shape] a");
  CHECK(read(npy_file("'|O'", "(1,)", "")).said() == "error[truncated]");
  CHECK(read(npy_file("'<f16'", "(0,)", "")).said() == "error[unsupported-dtype]");
  CHECK(read(npy_file("'|V2'", "(1,)", "ab")).said() == "error[unsupported-dtype]");
  CHECK(read(npy_file("'|b1'", "(1,)", "\2")).said() == "error[value-range]");
  CHECK(read(npy_file("__import__('os')", "()", "")).said() == "error[corrupt]");
}

TEST_CASE(".npz verifies its checksums") {
  std::string archive = convert(R"({"x": "needle"})", "npz");
  archive[archive.find(std::string("n\0\0\0e", 5))] = 'm';
  CHECK(read(archive).said() == "error[corrupt] x");
}

TEST_CASE("no name leads out of an archive") {
  CHECK(convert(R"({"../x": 1})", "npz") == "error[lossy] ../x");
}

TEST_CASE("safetensors rejects") {
  const auto with_offsets = [](std::string_view offsets, Bytes data) {
    return read(safetensors_file(
        R"({"x":{"dtype":"U8","shape":[2],"data_offsets":)" + std::string(offsets) + "}}", data));
  };
  CHECK(with_offsets("[0,2]", "ab").held() == "x uint8[2] 97 98");
  CHECK(with_offsets("[0,2]", "a").said() == "error[truncated] x");
  CHECK(with_offsets("[0,3]", "abc").said() == "error[element-count] x");
  CHECK(with_offsets("[1,3]", "abc").said() == "error[corrupt] x");
}

TEST_CASE("raw bytes are read by --dtype, and a .npy file is noticed") {
  CHECK(read(hex("01 00 ff ff"), {.dtype = DType::kInt16, .shape = Shape{2}}).held() ==
        "int16[2] 1 -1");
  CHECK(read(hex("01 00 ff"), {.dtype = DType::kInt16, .shape = Shape{2}}).said() ==
        "error[element-count]");
  CHECK(read(testdata("numpy/matrix.npy"), {parse_format("raw"), DType::kUint8}).said() ==
        "error[unknown-format]");
}

TEST_CASE("whatever a target lacks is a finding") {
  CHECK(convert(R"({"a": [1], "b": [2]})", "npy") == "error[several-tensors]");
  CHECK(convert(R"({"a": [1]})", "npy") == "warning[lossy]");
  CHECK(convert(R"({"a": {"b": [1]}})", "npz") == "warning[lossy]");
  CHECK(convert(R"({"a": {"b": [1]}, "a.b": [2]})", "npz") == "warning[lossy]; error[lossy] a.b");
  CHECK(convert(R"({"a": "text"})", "safetensors") == "error[lossy] a");
  CHECK(convert(npy_file("'<f2'", "()", "ab"), "vertex") == "warning[widened]");
  CHECK(convert(npy_file("'<c8'", "(0,)", ""), "vertex") == "error[lossy]");
  CHECK(convert(npy_file("'|u1'", "(1000000000000, 0)", ""), "plain") == "error[limit]");
  CHECK(convert(R"({"stringVal": ["a\u0000"]})", "npy") == "error[lossy]");
}

}  // namespace tenvert::test
