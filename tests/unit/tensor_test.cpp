#include <cmath>

#include "support/helpers.h"
#include "tensor/picture.h"
#include "tensor/small_float.h"
#include "tensor/views.h"

namespace tenvert::test {

TEST_CASE("a tensor's type is sound by construction") {
  CHECK(error_of([] { TensorType(DType::kInt8, {2, -1}); }) == "bad-shape");
  CHECK(error_of([] { TensorType(DType::kInt8, Shape(65, 1)); }) == "limit");
  CHECK(error_of([] {
          TensorType(DType::kInt64, {int64_t{1} << 32, int64_t{1} << 32});
        }) == "bad-shape");
  CHECK(TensorType(DType::kInt8, {}).count() == 1);
}

TEST_CASE("small floats have their published largest values") {
  CHECK(small_float(DType::kFloat16).largest() == 65504);
  CHECK(small_float(DType::kFloat8E4m3fn).largest() == 448);
  CHECK(small_float(DType::kFloat8E4m3fnuz).largest() == 240);
  CHECK(small_float(DType::kFloat8E5m2).largest() == 57344);
  CHECK(small_float(DType::kFloat4E2m1fn).largest() == 6);
}

TEST_CASE("every pattern of a small float encodes to itself") {
  for (const DTypeInfo& entry : all_dtypes()) {
    if (!is_small_float(entry.dtype)) continue;
    const SmallFloat format = small_float(entry.dtype);
    size_t wrong = 0;
    for (unsigned bits = 0; bits < 1U << entry.bits; ++bits) {
      const float value = format.decode(static_cast<uint16_t>(bits));
      wrong += !std::isnan(value) && format.encode(value) != bits ? 1U : 0U;
    }
    CHECK_MESSAGE(wrong == 0, entry.name);
  }
}

TEST_CASE("widening is exact or absent") {
  CHECK(widen_within(DType::kFloat16, kBasicDTypes) == DType::kFloat32);
  CHECK(widen_within(DType::kBfloat16, {DType::kFloat16, DType::kFloat32}) == DType::kFloat32);
  CHECK(!widen_within(DType::kComplex64, kBasicDTypes));
}

TEST_CASE("int4 packs with the earlier element in the low nibble") {
  const Tensor bytes = packed(vector_of<uint8_t>(DType::kInt4, {1, 0xe, 3}));
  CHECK(emit_to_string([&](const Sink& sink) { bytes.write_to(sink); }) == hex("e1 03"));
}

TEST_CASE("one NaN marks the pixel that it shrinks into") {
  const Picture picture(vector_of<float>(DType::kFloat32, {0, 1, 2, NAN, 4, 5, 6, 7})
                            .viewed_as({DType::kFloat32, {2, 4}}),
                        {});
  const std::vector<Rgba> row = picture.row(0, 1, 2);
  CHECK(row[0] != kMarks[0].color);
  CHECK(row[1] == kMarks[0].color);
}

}  // namespace tenvert::test
