#include <atomic>
#include <filesystem>
#include <fstream>
#include <numeric>

#include "base/cores.h"
#include "base/extended.h"
#include "base/input.h"
#include "base/parallel.h"
#include "base/text.h"
#include "support/helpers.h"

namespace tenvert::test {

TEST_CASE("ordered steps run in order on any number of threads") {
  for (const size_t threads : {1U, 2U, 7U}) {
    set_thread_count(threads);
    std::vector<size_t> order;
    parallel_ordered(200, [&](size_t task, Scratch&) -> OrderedStep {
      return [&order, task] { order.push_back(task); };
    });
    CHECK(order.size() == 200);
    CHECK(std::ranges::is_sorted(order));
  }
  set_thread_count(0);
}

TEST_CASE("a task's exception reaches the caller, and no later step runs") {
  set_thread_count(4);
  std::atomic<size_t> steps = 0;
  const auto task = [&](size_t index, Scratch&) -> OrderedStep {
    if (index == 5) throw std::range_error("fifth");
    return [&] { ++steps; };
  };
  CHECK_THROWS_AS(parallel_ordered(100, task), std::range_error);
  CHECK(steps <= 5);
  set_thread_count(0);
}

TEST_CASE("the tightest cgroup quota counts, rounded up") {
  const auto root =
      std::filesystem::temp_directory_path() / ("cgroup-" + std::to_string(std::random_device()()));
  std::filesystem::create_directories(root / "a/b");
  std::ofstream(root / "a/b/cpu.max") << "max 100000\n";
  CHECK(!cgroup_cores(root, "/a/b"));
  std::ofstream(root / "a/cpu.max") << "250000 100000\n";
  CHECK(cgroup_cores(root, "/a/b") == 3);
  std::filesystem::remove_all(root);
}

TEST_CASE("scattered reads give the mapped bytes, even if another file has taken the name") {
  const auto path =
      std::filesystem::temp_directory_path() / ("mapped-" + std::to_string(std::random_device()()));
  std::ofstream(path) << std::string(1 << 20, 'a') << "end";
  const SharedBytes content = open_input(path).content.slice(1 << 19);
  CHECK(ScatteredReader(content).read((1 << 19) - 1, 9) == "aend");
  CHECK(ScatteredReader(content).read(SIZE_MAX, 9).empty());
  std::filesystem::remove(path);
  std::ofstream(path) << std::string(2 << 20, 'b');
  CHECK(ScatteredReader(content).read((1 << 19) - 1, 9) == "aend");
  std::filesystem::remove(path);
}

TEST_CASE("a near name is suggested, and a far one is not") {
  const std::vector<std::string_view> names = {"floatVal", "shape"};
  CHECK(nearest("flaotVal", names) == "floatVal");
  CHECK(!nearest("endpoint", names));
}

TEST_CASE("repeated findings fold into a count") {
  Findings findings;
  for (size_t i = 0; i < 5000; ++i) findings.error(Rule::kValueType, {item_path("x", i)}, "wrong");
  CHECK(findings.all().size() == 10);
  CHECK(findings.all().back().count == 4991);
}

TEST_CASE("extended floats round to 64 bits, ties to even") {
  const Extended top = 0x1p64;
  CHECK(static_cast<double>(top - UINT64_MAX) == 1);
  CHECK(static_cast<double>(top + 1 - top) == 0);
  CHECK(static_cast<double>(top + 1.5 - top) == 2);
  CHECK(static_cast<double>(top + 3 - top) == 4);
}

TEST_CASE("a magnitude neither overflows nor underflows") {
  for (const double unit : {0x1p-1074, 0x1p-600, 1.0, 0x1p1021})
    CHECK(magnitude({-3 * unit, 4 * unit}) == 5 * unit);
  CHECK(magnitude({}) == 0);
  CHECK(std::isinf(magnitude({NAN, -INFINITY})));
  CHECK(std::isnan(magnitude({0, NAN})));
}

}  // namespace tenvert::test
