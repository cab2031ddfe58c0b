// The tuned code against the plain code, and against itself on other instructions and threads.

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <numeric>

#include "base/isa.h"
#include "encoding/json/byte_masks.h"
#include "encoding/json/number_writer.h"
#include "encoding/json/tree.h"
#include "ops/stats/distribution.h"
#include "support/helpers.h"
#include "tensor/small_float.h"
#include "tensor/views.h"

namespace tenvert::test {
namespace {

std::string bytes_in(const Tensor& tensor) {
  return emit_to_string([&](const Sink& sink) { tensor.write_to(sink); });
}

template <class T>
std::vector<T> values_as(const Tensor& tensor, DType dtype) {
  Buffer scratch;
  const Tensor typed = converted(tensor, dtype);
  const auto values = typed.read_as<T>(0, typed.count(), scratch);
  return {values.begin(), values.end()};
}

void check_same_everywhere(const std::function<std::string()>& work) {
  allowed_isa = Isa::kBaseline;
  set_thread_count(1);
  const std::string plain = work();
  set_thread_count(3);
  for (const Isa isa : {Isa::kAvx2, Isa::kBest}) {
    allowed_isa = isa;
    CHECK((work() == plain));
  }
  set_thread_count(0);
}

// Every float of 16 bits, and for some the doubles on both sides of it and of its midpoint.
std::vector<double> rounding_cases() {
  std::vector<double> cases = {1e300, -1e-300, 0x1p63, -0x1p63, 0x1p64, 0x1p31 - 0.5, -128.9};
  for (const DType dtype : {DType::kFloat16, DType::kBfloat16}) {
    const std::span<const float> table = small_float_table(dtype);
    for (size_t bits = 0; bits + 1 < table.size(); bits += bits % 64 == 0 ? 63 : 1) {
      for (const double value :
           {double{table[bits]}, (double{table[bits]} + table[bits + 1]) / 2}) {
        cases.insert(cases.end(),
                     {value, std::nextafter(value, 1e308), std::nextafter(value, -1e308)});
      }
    }
  }
  return cases;
}

// All but the mean and the spread, whose last digits depend on the order of the values.
std::string summary_of(const Tensor& tensor) {
  const Statistics numbers = statistics(tensor);
  std::string text =
      fmt::format("{} at {}, {} at {}, {} NaN from {}, {} Inf;", format_scalar(numbers.min->value),
                  numbers.min->position, format_scalar(numbers.max->value), numbers.max->position,
                  numbers.nan, numbers.first_nan.value_or(0), numbers.infinite());
  for (const size_t count : histogram(tensor, numbers, 10).counts)
    text += fmt::format(" {}", count);
  return text;
}

std::vector<float> noise(size_t count) {
  std::mt19937_64 random(5);
  std::vector<float> values(count);
  for (float& value : values) value = static_cast<float>(random() % 2'000'001) / 1e5F - 7;
  return values;
}

}  // namespace

TEST_CASE("casts to small floats round as the scalar encoder does") {
  const std::vector<double> cases = rounding_cases();
  for (const DTypeInfo& target : all_dtypes()) {
    if (!is_small_float(target.dtype)) continue;
    const SmallFloat format = small_float(target.dtype);
    std::string wanted;
    Changes changes;
    for (size_t i = 0; i < cases.size(); ++i) {
      const auto bits = format.encode(cases[i]);
      wanted += little_endian(bits.value_or(0)).substr(0, target.item_size);
      if (!bits) changes.out_of_range.note(i);
      if (!bits || (format.decode(*bits) != cases[i] && !std::isnan(cases[i])))
        changes.changed.note(i);
    }
    CAPTURE(target.name);
    const Tensor source = vector_of(DType::kFloat64, cases);
    CHECK((bytes_in(converted(source, target.dtype)) == wanted));
    const Changes found = find_changes(source, target.dtype);
    CHECK(found.changed.count == changes.changed.count);
    CHECK(found.out_of_range.count == changes.out_of_range.count);
    CHECK(found.out_of_range.first == changes.out_of_range.first);
  }
}

TEST_CASE("floats of 16 bits widen as the scalar decoder does") {
  std::vector<uint16_t> patterns(size_t{1} << 16);
  std::iota(patterns.begin(), patterns.end(), 0);
  for (const DType dtype : {DType::kFloat16, DType::kBfloat16}) {
    const std::span<const float> table = small_float_table(dtype);
    CHECK(identical(as_native(vector_of(dtype, patterns)),
                    vector_of<float>(DType::kFloat32, {table.begin(), table.end()})));
  }
}

TEST_CASE("an integer of 64 bits is rounded once") {
  // Through a double, the last bit is lost, and the value becomes a tie that goes down.
  const int64_t above_tie = (int64_t{1} << 62) + (int64_t{1} << 54) + 1;
  const Tensor values = vector_of<int64_t>(DType::kInt64, {above_tie, -above_tie, above_tie - 1});
  CHECK(values_as<double>(converted(values, DType::kBfloat16), DType::kFloat64) ==
        std::vector{0x1.02p62, -0x1.02p62, 0x1p62});
}

TEST_CASE("floats become integers of 64 bits whether or not 32 would hold them") {
  for (const double large : {0x1p31 - 0.5, 0x1p31, -0x1p31 - 0.5, -0x1p31 - 1, 0x1p62}) {
    const Tensor values = vector_of<double>(DType::kFloat64, {-2.5, large});
    CHECK(values_as<int64_t>(values, DType::kInt64) ==
          std::vector<int64_t>{-2, static_cast<int64_t>(large)});
    CHECK(find_changes(values, DType::kUint64).out_of_range.count == (large < 0 ? 2 : 1));
  }
}

TEST_CASE("the first changed element is found wherever it is") {
  for (const size_t at : {0U, 1U, 1023U, 32768U, 40001U, 69999U}) {
    std::vector<float> values(70000, 3);
    values[at] = values.back() = 3.5;
    CHECK(find_changes(vector_of(DType::kFloat32, values), DType::kInt8).changed.first == at);
  }
}

TEST_CASE("every cast gives the same on all instruction sets") {
  std::mt19937_64 random(4);
  const Tensor ties = vector_of(DType::kFloat64, rounding_cases());
  const auto is_real = [](DType dtype) { return !is_text(dtype) && !is_complex(dtype); };
  for (const DTypeInfo& source : all_dtypes()) {
    if (!is_real(source.dtype)) continue;
    const Tensor values =
        concatenated({random_tensor(source.dtype, {301}, random),
                      converted(strided_view(ties, {800}, {0, {29}}), source.dtype)});
    const Tensor stored(values.type(), values.storage());
    CAPTURE(source.name);
    check_same_everywhere([&] {
      std::string results;
      for (const DTypeInfo& target : all_dtypes()) {
        if (!is_real(target.dtype)) continue;
        const Changes changes = find_changes(stored, target.dtype);
        results += bytes_in(converted(stored, target.dtype)) +
                   fmt::format("{} {}", changes.changed.count, changes.out_of_range.count);
      }
      return results;
    });
  }
}

TEST_CASE("statistics and text are the same on all instruction sets") {
  std::vector<float> values = noise(70001);
  values[5000] = NAN;
  values[69000] = -INFINITY;
  const Tensor tensor = vector_of(DType::kFloat32, values);
  check_same_everywhere([&] {
    const Statistics numbers = statistics(tensor);
    Findings findings;
    const std::string text = write({{tensor}}, parse_format("vertex:json"), findings);
    return fmt::format("{} {:a} {:a}", summary_of(tensor), numbers.mean, numbers.std) + text +
           bytes_in(read(text).tensors().at(0).tensor);
  });
}

TEST_CASE("counting by thresholds puts each value where its own bin is") {
  std::vector<float> values = noise(40000);
  values.insert(values.end(), {NAN, INFINITY, -INFINITY, -7, 13, 1, std::nextafter(1.0F, 0.0F)});
  // One copy is too short for thresholds.
  const Tensor once = vector_of(DType::kFloat32, values);
  const Tensor twice = concatenated({once, once});
  std::vector<size_t> wanted = histogram(once, statistics(once), 10).counts;
  for (size_t& count : wanted) count *= 2;
  CHECK(histogram(twice, statistics(twice), 10).counts == wanted);
}

TEST_CASE("a transpose has the statistics of its copy") {
  const Shape shape = {50, 40, 70};
  for (const DType dtype : {DType::kFloat32, DType::kInt64, DType::kBfloat16}) {
    std::vector<float> values = noise(size_t{50} * 40 * 70);
    // The earlier of each pair is the later one in the transpose.
    values[49] = values[100'030] = 99;
    values[2'040] = values[90'020] = dtype == DType::kInt64 ? 0 : NAN;
    const Tensor stored = converted(vector_of(DType::kFloat32, values), dtype);
    const TensorType type(dtype, shape);
    const Tensor view =
        strided_view(stored.storage(), type,
                     {0, column_major_steps(shape, static_cast<int64_t>(item_size(dtype)))});
    REQUIRE(storage_order(view));
    const Tensor copy(type, view.storage());
    CHECK(summary_of(view) == summary_of(copy));
    CHECK(statistics(view).std == doctest::Approx(statistics(copy).std).epsilon(1e-12));
  }
}

TEST_CASE("a transpose in blocks puts each element in its place") {
  std::mt19937_64 random(11);
  for (const DType dtype : {DType::kUint8, DType::kInt16, DType::kInt32, DType::kInt64}) {
    for (const auto& [rows, columns] : {std::pair(3, 50), {16, 16}, {37, 601}, {150, 17}}) {
      const Tensor tensor = random_tensor(dtype, {2, rows, columns}, random);
      const Tensor view =
          strided_view(tensor, {2, columns, rows}, {0, {int64_t{rows} * columns, 1, columns}});
      const std::string stored = bytes_in(tensor);
      const size_t size = item_size(dtype);
      std::string wanted;
      for (int i = 0; i < 2 * rows * columns; ++i) {
        const int matrix = i / (rows * columns), within = i % (rows * columns);
        const int source = (matrix * rows + within % rows) * columns + within / rows;
        wanted += stored.substr(static_cast<size_t>(source) * size, size);
      }
      Buffer scratch;
      CHECK((bytes_in(view) == wanted));
      CHECK((view.read(5, view.count() - 9, scratch) ==
             wanted.substr(5 * size, wanted.size() - 9 * size)));
    }
  }
}

TEST_CASE("vector masks are those of a loop over the bytes") {
  std::mt19937_64 random(6);
  for (int round = 0; round < 200; ++round) {
    std::string block(kMaskedBytes, ',');
    for (char& byte : block) byte = random() % 3 == 0 ? byte : static_cast<char>(random());
    const auto is_late = [](auto bytes) { return bytes > int8_t{'9'}; };
    CHECK(mask_where(block.data(), is_late) == plain_mask_where(block.data(), is_late));
    CHECK(mask_of(block.data(), ',') ==
          plain_mask_where(block.data(), [](int8_t byte) { return byte == ','; }));
  }
}

TEST_CASE("float32 text has the library's shortest digits") {
  size_t wrong = 0;
  // From 0.0001 to 2^24, where both write a point and no exponent.
  for (uint32_t bits = 0x38d1b718; bits <= 0x4b800000; bits += bits % 2 == 0 ? 4099 : 8191) {
    for (const uint32_t pattern :
         {bits, bits & 0xfffff000, std::max(bits & 0xff800000, 0x39000000U)}) {
      const auto value = std::max(std::bit_cast<float>(pattern), 0.0001F);
      std::array<char, 32> room;
      std::string wanted(
          room.data(),
          std::to_chars(room.begin(), room.end(), value, std::chars_format::fixed).ptr);
      if (wanted.find('.') == std::string::npos) wanted += ".0";
      wrong += format_float(value) != wanted ? 1U : 0U;
    }
  }
  CHECK(wrong == 0);
}

TEST_CASE("a row that is nearly like the one before is read as it would be alone") {
  std::mt19937_64 random(7);
  const std::string row = R"({"a":-12.5, "b\u00e9":"x","c":[1,2],"d":true,"e":0})";
  constexpr std::string_view kDamage = "[]{},:\"\\ .-+e09tn\xff";
  const std::string padding(40, ' ');
  for (int round = 0; round < 3000; ++round) {
    std::string other = row;
    other.replace(random() % other.size(), random() % 2, random() % 2,
                  kDamage[random() % kDamage.size()]);
    const std::string text = row + other + padding;
    const auto outcome = [&](int lessons) {
      JsonTree tree(text);
      for (int i = 0; i < lessons; ++i) tree.parse(0, row.size());
      Findings findings;
      std::string seen;
      findings.attempt([&] {
        const auto [value, end] = tree.parse(row.size(), text.size());
        for (const auto& [key, item] : value.members()) {
          seen +=
              fmt::format("{}@{} {}@{} ", key.text(), key.offset(), item.describe(), item.offset());
        }
        seen += std::to_string(end);
      });
      return seen + said(findings);
    };
    CAPTURE(other);
    CHECK(outcome(2) == outcome(0));
  }
}

}  // namespace tenvert::test
