#include "formats/tflite/tflite.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "formats/tflite/fields.h"
#include "formats/tflite/tensors.h"

namespace tenvert {
namespace tflite {
namespace {

// The offset of the root table comes first, and is never text.
bool has_magic(Bytes bytes) {
  return bytes.size() >= 8 && bytes.substr(4, 4) == "TFL3" &&
         load<uint32_t>(bytes.data()) < std::max<size_t>(bytes.size(), 1 << 16);
}

class Subgraph {
 public:
  explicit Subgraph(const FlatTable& table)
      : table_(table),
        tensors_(table.tables(SubgraphField::kTensors)),
        states_ranks_(std::ranges::any_of(tensors_, has_rank)) {}

  std::string name() const { return std::string(table_.text(SubgraphField::kName)); }

  // The tensors under the names that a signature gives them.
  std::vector<TensorSpec> aliased(const std::vector<FlatTable>& aliases) const {
    std::vector<TensorSpec> specs;
    specs.reserve(aliases.size());
    for (const FlatTable& alias : aliases) {
      specs.push_back(spec_at(alias.number<uint32_t>(AliasField::kTensor)));
      if (const Bytes text = alias.text(AliasField::kName); !text.empty()) specs.back().name = text;
    }
    return specs;
  }

  // The subgraph's inputs or outputs, under their own names.
  std::vector<TensorSpec> side(int field) const {
    std::vector<TensorSpec> specs;
    std::set<std::string> names;
    for (const int64_t index : table_.integers<int32_t>(field)) {
      TensorSpec& spec = specs.emplace_back(spec_at(index));
      while (!names.insert(spec.name).second) spec.name += fmt::format("_{}", specs.size());
    }
    return specs;
  }

 private:
  static bool has_rank(const FlatTable& tensor) {
    return tensor.number<uint8_t>(TensorField::kHasRank) != 0;
  }

  TensorSpec spec_at(int64_t index) const {
    const FlatTable& tensor = item_at(tensors_, index, "tensor");
    tensor.spend(sizeof(TensorSpec));
    TensorSpec spec = {tensor_name(tensor, static_cast<size_t>(index)), dtype_of(tensor)};
    if (!spec.dtype) spec.kind = kind_name(tensor);
    Shape shape = tensor.integers<int32_t>(TensorField::kShapeSignature);
    if (shape.empty()) shape = tensor.integers<int32_t>(TensorField::kShape);
    // Early converters do not tell a scalar from a tensor of any rank.
    if (shape.empty() && states_ranks_ && !has_rank(tensor)) return spec;
    std::vector<Dimension>& sizes = spec.shape.emplace();
    for (const int64_t size : shape) sizes.emplace_back(std::max(size, kAnySize));
    return spec;
  }

  FlatTable table_;
  std::vector<FlatTable> tensors_;
  bool states_ranks_;
};

Model read_signatures(Bytes bytes, Findings& /*findings*/) {
  if (!has_magic(bytes) && bytes.size() >= 8)
    refuse(Rule::kUnknownFormat, {}, "this is not a TFLite model, which has TFL3 at byte 4");
  const FlatTable root = FlatTable::root_of(bytes);
  std::vector<Subgraph> subgraphs;
  for (const FlatTable& table : root.tables(ModelField::kSubgraphs)) subgraphs.emplace_back(table);
  Model model;
  for (const FlatTable& stated : root.tables(ModelField::kSignatures)) {
    const Subgraph& subgraph =
        item_at(subgraphs, stated.number<uint32_t>(SignatureField::kSubgraph), "subgraph");
    model.signatures.push_back({std::string(stated.text(SignatureField::kName)),
                                subgraph.aliased(stated.tables(SignatureField::kInputs)),
                                subgraph.aliased(stated.tables(SignatureField::kOutputs))});
  }
  if (model.signatures.empty()) {
    const Subgraph& first = item_at(subgraphs, 0, "subgraph");
    model.signatures.push_back(
        {first.name(), first.side(SubgraphField::kInputs), first.side(SubgraphField::kOutputs)});
  }
  return model;
}

Document read_tflite(const ReadContext& context) {
  // A model whose signatures are damaged is not sound.
  read_signatures(context.input.bytes(), context.findings);
  return read_constants(context);
}

}  // namespace
}  // namespace tflite

constexpr Schema kTflite = {
    .name = "tflite",
    .description = "The constants of a TFLite model; read only",
    .capabilities = {Layout::kNamed, kAllDTypes, {FieldKind::kMetadata}},
    .extensions = {".tflite"},
    .is_searched_for = true,
    .is_checkpoint = true,
    .is_certain = probe_magic<tflite::has_magic>,
    .file = FileCodec{tflite::read_tflite},
    .model = ModelCodec{.read = tflite::read_signatures, .file_name = "model.tflite"},
};

}  // namespace tenvert
