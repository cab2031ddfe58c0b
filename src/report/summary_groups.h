// Sums over many tensors: of a whole file, and of each group of paths.
#pragma once

#include <map>

#include "report/tensor_summary.h"

namespace tenvert {

struct Amount {
  size_t tensors = 0;
  size_t elements = 0;
  size_t bytes = 0;  // as stored

  void add(const Amount& other);
};

struct Totals {
  Amount all;
  std::map<std::string_view, Amount> by_type;
  // These count tensors.
  size_t non_finite = 0;
  size_t with_nan = 0;
  size_t with_inf = 0;
  size_t all_zero = 0;
  size_t undecoded = 0;
  std::optional<Scalar> min, max;

  void add(const TensorSummary& entry);
  void add(const Totals& other);
};

// One line of --tree.
struct GroupRow {
  size_t depth;
  std::string name;  // such as "layers.{0..31}"
  std::string path;
  size_t repeats;              // how many siblings were folded into the row
  std::optional<Shape> shape;  // of a tensor, as opposed to a group
  Totals totals;
};

// Tensors by the parts of their paths.
class Groups {
 public:
  void add(const TensorSummary& entry);
  // In natural order. Numbered siblings that hold the same names and shapes become one.
  std::vector<GroupRow> rows(size_t depth) &&;

 private:
  struct Group {
    std::string name;  // with the separator before it
    size_t repeats = 1;
    std::optional<Shape> shape;
    Totals totals;
    std::map<std::string, size_t, NaturalOrder> children;  // indices into groups_
  };

  std::string fold(size_t index);
  void merge_repeat(size_t index, size_t repeat);
  void list(size_t index, const std::string& parent, size_t depth, size_t most,
            std::vector<GroupRow>& rows) const;

  std::vector<Group> groups_ = std::vector<Group>(1);
  std::map<std::string, size_t> structures_;
  // The path added last, and for each of its parts the part's end and group.
  std::string last_path_;
  std::vector<std::pair<size_t, size_t>> trail_;
};

}  // namespace tenvert
