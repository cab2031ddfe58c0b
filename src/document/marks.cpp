#include "document/marks.h"

namespace tenvert {

Node mark(std::string_view text) {
  return {.value = Tensor::of_text({DType::kBytes, {}}, std::vector{std::string(text)}),
          .stand_in = StandIn::kMark};
}

void mark_empty_messages(Node& tree) {
  update_nodes(tree, [&](Node& node) {
    if (&node != &tree && node.is<Struct>() && node.get<Struct>()->empty()) node = mark(kEmptyMark);
  });
}

bool is_mark(const Node& node, std::string_view text) {
  return node.stand_in == StandIn::kMark && node.is<Tensor>() &&
         identical(*node.get<Tensor>(), *mark(text).get<Tensor>());
}

bool is_unset(const Node& node) {
  const auto* const value = node.get<Tensor>();
  if (node.stand_in != StandIn::kDefault || value == nullptr) return false;
  return is_text(value->dtype()) || value->storage().view.find_first_not_of('\0') == Bytes::npos;
}

}  // namespace tenvert
