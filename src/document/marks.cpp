#include "document/marks.h"

namespace tenvert {

Node mark(std::string_view text) {
  return {Tensor::of_text({DType::kBytes, {}}, std::vector{std::string(text)})};
}

void mark_empty_messages(Node& tree) {
  update_nodes(tree, [&](Node& node) {
    if (&node != &tree && node.is<Struct>() && node.get<Struct>()->empty()) node = mark(kEmptyMark);
  });
}

bool is_mark(const Node& node, std::string_view text) {
  const auto* const tensor = node.get<Tensor>();
  return tensor != nullptr && tensor->dtype() == DType::kBytes && tensor->ndim() == 0 &&
         tensor->nbytes() == text.size() && identical(*tensor, *mark(text).get<Tensor>());
}

}  // namespace tenvert
