#pragma once

#include <array>
#include "document/node.h"
#include "ops/compare/causes.h"

namespace tenvert {

// Something that `diff` compares, as a tensor.
struct Comparand {
  Place place;
  Tensor tensor;
  Standing standing = Standing::kUsual;
  // What the values mean beyond their dtype: a unit of time, or the type of stored bytes.
  std::string unit;
  // No tolerance applies, since the tensor holds a structure or bytes, and not measurements.
  bool is_exact = false;
  bool is_bare = false;  // the file states no dtype, so the dtype was inferred
  std::shared_ptr<const Quantization> quantization;
};

enum class Status { kEqual, kValues, kDtype, kShape, kOnlyInA, kOnlyInB, kAmbiguous };

// What was needed, beyond a name, to compare a tensor of A with a tensor of B.
struct Match {
  std::optional<Path> b_path;  // set if the tensors were paired by their values
  // The changes of A's layout after which A was measured. With a `b_path`, the verdict is also on
  // the changed layout, and Difference::a is the changed tensor.
  std::vector<Option> edits;
  Shape a_shape;                 // before the edits
  std::vector<Path> candidates;  // of an ambiguous tensor of A
};

struct Difference {
  Path path;
  Status status;
  std::optional<Tensor> a;
  std::optional<Tensor> b;
  Mismatches mismatches;
  std::optional<Metrics> metrics;  // of numbers of one shape
  std::optional<Cause> cause;
  std::shared_ptr<const std::array<std::string, 2>> units;  // set if the units differ
  Standing standing = Standing::kUsual;
  // The tensor has no counterpart, because the other kind of file has no place for one.
  bool is_excused = false;
  // The tensor meets --min-cosine, the only criterion, although its norm is clearly not that of B.
  bool has_other_norm = false;
  std::shared_ptr<const Match> match;
};

// All that a tree holds: opaque and undecodable bytes as they are, and a ragged column as its
// values and the lengths of its lists.
std::vector<Comparand> comparands(const Node& tree);
// The comparands as plain tensors.
std::vector<Leaf> compared_leaves(const Node& tree);

// Between formats, the one name "a.b" may stand for the member b of a. Within a message it cannot.
enum class Nesting { kMayDiffer, kMustAgree };

enum class PairBy { kNames, kValues };

// Tensors pair by the text of their paths, and among those that share one, by their nesting. With
// PairBy::kValues, the rest then pair by their values. Throws UsageError.
std::vector<Difference> compare(std::span<const Comparand> a, std::span<const Comparand> b,
                                const Tolerance& tolerance, Nesting nesting = Nesting::kMayDiffer,
                                PairBy pair_by = PairBy::kNames);

}  // namespace tenvert
