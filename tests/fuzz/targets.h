#pragma once

#include <span>

#include "formats/schema.h"

namespace tenvert::fuzz {

// One input of a target: a few bytes that choose among its options, and then a file.
struct Case {
  static constexpr size_t kHeaderSize = 4;

  size_t variant;  // the first byte, which mostly names the format
  size_t choices;  // the others
  Bytes body;

  // Missing bytes are zeros.
  static Case parse(Bytes input);
  // Takes a number below `count` from the choices. Zero is always the plainest.
  size_t choose(size_t count) { return std::exchange(choices, choices / count) % count; }
  bool flip() { return choose(2) == 1; }
};

// A sound file, to start from.
struct Sample {
  std::string name;  // within the test data, or that of the format that it was written in
  std::string bytes;
  Format format;
};

struct Target {
  std::string name;
  // Returns whether the body was sound. Throws std::logic_error if it breaks a promise.
  std::function<bool(Case)> run;
  // Those that read the sample; none if it is of another kind.
  std::function<std::vector<size_t>(const Sample&)> variants_for;

  // As the program would, it ends quietly at a refusal or at wrong usage.
  bool takes(Bytes input) const;
};

// One for each reader in the format table, and those that cut across it.
std::span<const Target> all_targets();

// The test data, and a few documents in every format that can be written.
std::vector<Sample> all_samples(const std::string& testdata);
std::vector<std::string> seeds_of(const Target& target, std::span<const Sample> samples);

// Changes one part of a container, and makes its lengths and checksums fit again. `pick` returns
// a number below its argument.
struct Mutator {
  std::function<std::string(std::string)> change;
  std::function<size_t(size_t)> pick;

  std::string mutate(Bytes file) const;
};

// Our reading of `text` agrees with nlohmann's: on whether it is JSON, and on every number.
bool compare_with_nlohmann(Bytes text, size_t cut_spacing);

}  // namespace tenvert::fuzz
