#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include <cfloat>
#include <cmath>
#include <cstdlib>

#include "base/isa.h"
#include "encoding/json/number_reader.h"
#include "encoding/json/number_run.h"
#include "encoding/json/number_writer.h"
#include "fuzz/targets.h"
#include "support/helpers.h"

namespace tenvert::test {
namespace {

std::string number_as(std::string_view token, DType dtype) {
  // Followed by spaces, it takes the quick path, which reads ahead.
  std::string quick = read(fmt::format("[{}{:40}]", token, ""), {.dtype = dtype}).held();
  CHECK(quick == read(fmt::format("[{}]", token), {.dtype = dtype}).held());
  return quick;
}

std::string random_array(std::mt19937_64& random, size_t depth, size_t width) {
  const std::vector<std::string> tokens = {
      "0", "-1", "12345678", "0.5", "-12.0625", "1e3", "0.1234567890123", "true", "\"7\""};
  std::string text = "[";
  for (size_t i = 0; i < width; ++i) {
    text += i == 0 ? "" : random() % 4 == 0 ? ",\n  " : ",";
    text += depth > 1 ? random_array(random, depth - 1, width) : tokens[random() % tokens.size()];
  }
  return text + "]";
}

}  // namespace

TEST_CASE("decimal text is rounded once") {
  // Just above the middle of two floats; through a double it would be the middle, and go down.
  CHECK(number_as("1.00000005960464477539062500001", DType::kFloat32) == "float32[1] 1.0000001");
  CHECK(number_as("2049.00000000000000001", DType::kFloat16) == "float16[1] 2050.0");
  CHECK(number_as("2049.0", DType::kFloat16) == "float16[1] 2048.0");
  CHECK(number_as("-0.0", DType::kFloat32) == "float32[1] -0.0");
}

TEST_CASE("integers never pass through a double") {
  CHECK(number_as("9007199254740993", DType::kInt64) == "int64[1] 9007199254740993");
  CHECK(number_as("9007199254740993.0", DType::kInt64) == "int64[1] 9007199254740993");
  CHECK(number_as("18446744073709551615", DType::kUint64) == "uint64[1] 18446744073709551615");
}

TEST_CASE("a number that its dtype cannot hold is a finding") {
  CHECK(number_as("256", DType::kUint8) == "error[value-range] [0]");
  CHECK(number_as("-1", DType::kUint64) == "error[value-range] [0]");
  CHECK(number_as("1e39", DType::kFloat32) == "error[value-range] [0]");
  CHECK(number_as("1.5", DType::kInt32) == "error[value-type] [0]");
}

TEST_CASE("JSON's number grammar is kept") {
  for (const char* token : {"1.", "+1", "01", "01.5", ".5", "-", "1e", "1.5.2", "0x10", "1 2"}) {
    CHECK_MESSAGE(number_as(token, DType::kFloat32) == "error[syntax]", token);
  }
}

TEST_CASE("short decimals agree with strtof and strtod") {
  std::mt19937_64 random(1);
  std::string text = "[0.0";
  std::vector<float> floats = {0};
  std::vector<double> doubles = {0};
  for (int i = 0; i < 20000; ++i) {
    const std::string token =
        fmt::format("{}{}.{}", random() % 2 == 0 ? "-" : "", random() >> (34 + random() % 30),
                    random() >> (random() % 64));
    text += "," + token;
    floats.push_back(std::strtof(token.c_str(), nullptr));
    doubles.push_back(std::strtod(token.c_str(), nullptr));
  }
  text += "]";
  CHECK(identical(read(text, {.dtype = DType::kFloat32}).tensors().at(0).tensor,
                  vector_of(DType::kFloat32, floats)));
  CHECK(identical(read(text).tensors().at(0).tensor, vector_of(DType::kFloat64, doubles)));
}

TEST_CASE("ties and near-ties of float32 round as fast_float does, on every instruction set") {
  std::mt19937_64 random(8);
  std::string text = "[0";
  std::vector<float> wanted = {0};
  for (int i = 0; i < 30000; ++i) {
    const float below =
        std::ldexp(1 + static_cast<float>(random() % (1 << 23)) / (1 << 23),
                   static_cast<int>(random() % (i % 4 == 0 ? 240 : 50)) - (i % 4 == 0 ? 140 : 20));
    const double tie = (double{below} + std::nextafter(below, INFINITY)) / 2;
    const double value = (i % 3 == 0 ? below : tie) * (random() % 2 == 0 ? 1 : -1);
    const auto digits = static_cast<int>(random() % 24);
    const std::string token = i % 5 == 0   ? fmt::format("{:.{}e}", value, digits)
                              : i % 5 == 1 ? fmt::format("{:.{}f}", value, digits)
                                           : fmt::format("{:.{}G}", value, digits + 1);
    text += (i % 7 == 0 ? ",\n    " : i % 2 == 0 ? ", " : ",") + token;
    fast_float::from_chars(token.data(), token.data() + token.size(), wanted.emplace_back());
  }
  for (const Isa isa : {Isa::kBaseline, Isa::kAvx2, Isa::kBest}) {
    allowed_isa = isa;
    CHECK(identical(read(text + "]", {.dtype = DType::kFloat32}).tensors().at(0).tensor,
                    vector_of(DType::kFloat32, wanted)));
  }
}

TEST_CASE("a token within a long row is judged as it is alone") {
  std::mt19937_64 random(9);
  constexpr std::string_view kAlphabet = "0011299..--+eE \n\x80";
  const auto row_around = [](const std::string& token, size_t before) {
    std::string text = "[";
    for (size_t i = 0; i < before; ++i) text += "1.5,";
    text += token;
    for (size_t i = 0; i < 60; ++i) text += ",2.25";
    return text + "]";
  };
  for (size_t round = 0; round < 3000; ++round) {
    std::string token(random() % 8, '0');
    for (char& c : token) c = kAlphabet[random() % kAlphabet.size()];
    if (round % 5 == 0)
      token.insert(random() % (token.size() + 1), random() % 35, round % 2 == 0 ? '0' : ' ');
    const ReadOptions options = {.dtype = round % 4 == 0 ? DType::kFloat64 : DType::kFloat32};
    const std::string text = row_around(token, 1 + round % 37);
    CAPTURE(token);
    allowed_isa = Isa::kBaseline;
    const Outcome plain = read(text, options);
    for (const Isa isa : {Isa::kAvx2, Isa::kBest}) {
      allowed_isa = isa;
      const Outcome tuned = read(text, options);
      REQUIRE(tuned.said() == plain.said());
      if (!plain.findings.has_errors())
        CHECK(identical(tuned.tensors().at(0).tensor, plain.tensors().at(0).tensor));
    }
  }
}

TEST_CASE("a view of a run gives any part of it") {
  std::string text = "[";
  std::vector<float> values;
  for (int row = 0; row < 300; ++row) {
    text += fmt::format("{}[{}.5, {},\n {}e1]", row > 0 ? "," : "", row, -row - 1, row);
    for (const int twice : {2 * row + 1, -2 * row - 2, 20 * row})
      values.push_back(static_cast<float>(twice) / 2);
  }
  const SharedBytes file = SharedBytes::own(text + "]");
  const NumberRun run = scan_run(file.view, 1000).value_or(NumberRun());
  const Tensor view = run_view(run, {DType::kFloat32, run.shape}, false, file);
  REQUIRE(view.shape() == Shape{300, 3});
  std::mt19937_64 random(10);
  Buffer scratch;
  for (size_t round = 0, end = 0; round < 300; ++round) {
    const size_t first = round % 3 == 0 || end == values.size() ? random() % values.size() : end;
    const size_t count = 1 + random() % (values.size() - first);
    CHECK(std::ranges::equal(view.read_as<float>(first, count, scratch),
                             std::span(values).subspan(first, count)));
    end = first + count;
  }
  // So many scattered reads make it parse the whole run.
  for (size_t i = values.size(); i-- > 0;)
    CHECK(view.read_as<float>(i, 1, scratch)[0] == values[i]);
}

TEST_CASE("float text reads back the same through a double") {
  CHECK(format_float(FLT_MAX) == "3.4028234663852886e38");
  CHECK(static_cast<float>(std::strtod(format_float(7.038531e-26F).c_str(), nullptr)) ==
        7.038531e-26F);
  CHECK(format_float(0.1F) == "0.1");
  CHECK(format_float(-0.0) == "-0.0");
}

TEST_CASE("the number-run reader agrees with nlohmann at every cut and thread count") {
  std::mt19937_64 random(2);
  constexpr std::string_view kDamage = "[],\" .-e0{:t";
  for (size_t round = 0; round < 1500; ++round) {
    set_thread_count(1 + round % 3);
    // The margin moves the text across the scanner's blocks.
    std::string text =
        random_array(random, 1 + round % 3, 2 + random() % 4).insert(1, round % 64, ' ');
    if (round % 4 != 0)
      text.replace(random() % text.size(), random() % 2, random() % 2,
                   kDamage[random() % kDamage.size()]);
    CAPTURE(text);
    CHECK_NOTHROW(fuzz::compare_with_nlohmann(text, 1 + round % 70));
  }
  set_thread_count(0);
}

TEST_CASE("a long row measures the same in stretches as in one go") {
  std::string row;
  for (int i = 0; i < 500; ++i) row += fmt::format("{},", i * i);
  for (const std::string rare : {"7", "0.5", "1e3", "null", "\"7\"", "\"7,8\"", "[7]", "{}"}) {
    for (const size_t spacing : {1U, 7U, 64U, 100U}) {
      const std::string text = fmt::format("[[{0}{1},{0}1],[{0}2,{0}{1}]],3]", row, rare);
      const auto whole = scan_run(text);
      const auto pieced = scan_run(text, spacing);
      CAPTURE(rare);
      REQUIRE(pieced.has_value() == whole.has_value());
      if (!pieced || !whole) continue;
      CHECK(pieced->shape == Shape{2, 1002});
      CHECK(pieced->literals == whole->literals);
      CHECK(pieced->has_fractions == whole->has_fractions);
      CHECK(pieced->has_quotes == whole->has_quotes);
      for (size_t i = 0; i < whole->count; i += 37)
        CHECK(pieced->find_token(i) == whole->find_token(i));
    }
  }
}

TEST_CASE("text and values are the same for every thread count") {
  std::mt19937_64 random(3);
  const Tensor tensor = random_tensor(DType::kFloat32, {3, 200, 101}, random);
  std::vector<std::string> texts;
  for (const size_t threads : {1U, 5U}) {
    set_thread_count(threads);
    Findings findings;
    texts.push_back(write({{tensor}}, parse_format("instances:json"), findings));
    CHECK(identical(read(texts.back(), {.dtype = DType::kFloat32}).tensors().at(0).tensor, tensor));
  }
  CHECK((texts[0] == texts[1]));
  set_thread_count(0);
}

}  // namespace tenvert::test
