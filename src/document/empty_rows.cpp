#include "document/empty_rows.h"

#include <algorithm>

#include "base/limits.h"

namespace tenvert {

void EmptyRowBudget::spend_on(const Node& tree, const Path& path) {
  constexpr size_t kBytesBesideName = 128;
  for_each_terminal(tree, path, [&](const Node& node, const Path& at) {
    const auto* const tensor = node.get<Tensor>();
    if (tensor == nullptr || tensor->count() > 0) return;
    const Shape& shape = tensor->shape();
    const size_t rows =
        TensorType(DType::kBool, {shape.begin(), std::ranges::find(shape, 0)}).count();
    const size_t each = kBytesBesideName + at.text().size();
    if (rows > (kMaxImpliedBytes - spent_) / each) {
      refuse(Rule::kLimit, {at, node.offset},
             "shape " + format_shape(shape) + " holds no values, but too many empty rows to write",
             "write a format that states the shape, such as npy");
    }
    spent_ += rows * each;
  });
}

}  // namespace tenvert
