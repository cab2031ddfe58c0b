// All the constants of a model, in every subgraph, and what else tells two models apart.

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/limits.h"
#include "base/text.h"
#include "formats/common/stored.h"
#include "formats/common/unique_names.h"
#include "formats/tflite/fields.h"
#include "formats/tflite/tensors.h"

namespace tenvert::tflite {
namespace {

// Bytes that lie within the FlatBuffer or behind it.
struct Extent {
  uint64_t offset = 0;
  uint64_t size = 0;

  auto operator<=>(const Extent&) const = default;
};

bool have_same_scales(const Quantization* a, const Quantization* b) {
  if (a == nullptr || b == nullptr) return a == b;
  return a->axis == b->axis && identical(a->scales, b->scales) &&
         identical(a->zero_points, b->zero_points);
}

class ConstantReader {
 public:
  explicit ConstantReader(const ReadContext& context)
      : context_(context),
        file_(context.input.content),
        model_(FlatTable::root_of(file_.view)),
        codes_(model_.tables(ModelField::kOperatorCodes)) {}

  Document read() && {
    for (const FlatTable& code : codes_) code.text(OperatorCodeField::kCustomName);
    for (const FlatTable& buffer : model_.tables(ModelField::kBuffers))
      buffers_.push_back(extent_in(buffer, BufferField::kData, BufferField::kOffset));
    read_metadata();
    for (const FlatTable& subgraph : model_.tables(ModelField::kSubgraphs)) {
      subgraph.text(SubgraphField::kName);
      size_t index = 0;
      for (const FlatTable& tensor : subgraph.tables(SubgraphField::kTensors))
        read_tensor(tensor, tensor_name(tensor, index++));
      for (const FlatTable& operation : subgraph.tables(SubgraphField::kOperators))
        read_operator(operation);
    }
    document_.fields.push_back(
        {FieldKind::kSetting, "graph",
         fmt::format("{}, digest {:08x}", counted(operators_, "operator"), digest_of_rest())});
    // The first tensor of each name keeps it.
    for (const size_t repeat : repeats_)
      constants_[repeat].name = names_.claim_like(constants_[repeat].name);
    document_.root = {std::move(constants_)};
    document_.standings = {Standing::kScales};
    return std::move(document_);
  }

 private:
  // The field after an offset is its size, and an offset of 1 is a placeholder.
  Extent extent_in(const FlatTable& table, int data_field, int offset_field) const {
    const Bytes data = table.elements(data_field, 1);
    if (!data.empty()) return {static_cast<uint64_t>(data.data() - file_.view.data()), data.size()};
    const auto offset = table.number<uint64_t>(offset_field);
    return offset > 1 ? Extent{offset, table.number<uint64_t>(offset_field + 1)} : Extent{};
  }
  bool is_cut(Extent extent) const {
    return extent.offset > file_.view.size() || extent.size > file_.view.size() - extent.offset;
  }
  std::string cut_message(Extent extent) const {
    return fmt::format("{} should lie at byte {}, and the file has {}",
                       counted(extent.size, "byte"), with_commas(extent.offset),
                       with_commas(file_.view.size()));
  }
  // Empty if the bytes are cut off, and only the header is wanted.
  SharedBytes take(Extent extent, const Place& place) {
    constexpr size_t kMostSharing = 100;
    if (is_cut(extent)) {
      if (!context_.options.verify) return {};
      refuse(Rule::kTruncated, place, cut_message(extent), "copy or download the file again");
    }
    taken_bytes_ += extent.size;
    if (taken_bytes_ > kMaxImpliedBytes + kMostSharing * file_.view.size())
      refuse(Rule::kLimit, {}, "the model's tensors repeat its buffers too many times");
    taken_.insert(extent);
    return file_.slice(extent.offset, extent.size);
  }

  void read_metadata() {
    constexpr size_t kLongestText = 4096;
    if (const Bytes text = model_.text(ModelField::kDescription); !text.empty() && is_utf8(text))
      document_.fields.push_back({FieldKind::kMetadata, "description", std::string(text)});
    std::map<Bytes, Bytes> texts = {{"description", model_.text(ModelField::kDescription)}};
    for (const FlatTable& entry : model_.tables(ModelField::kMetadata)) {
      const Bytes key = entry.text(MetadataField::kName);
      const Path path = member_path("metadata", key);
      SharedBytes content =
          take(item_at(buffers_, entry.number<uint32_t>(MetadataField::kBuffer), "buffer"), {path});
      is_compressed_ = is_compressed_ || key == "COMPRESSION_METADATA";
      const Bytes text = content.view.substr(0, content.view.find_last_not_of('\0') + 1);
      const auto [known, is_new] = texts.emplace(key, text);
      // The converter may write an entry twice.
      if (!is_new && known->second == text) continue;
      if (is_new && text.size() <= kLongestText && is_utf8(text) && is_utf8(key) &&
          text.find('\0') == Bytes::npos) {
        model_.spend(text.size());
        document_.fields.push_back({FieldKind::kMetadata, std::string(key), std::string(text)});
        continue;
      }
      document_.add_dropped_field(path, "(" + counted(content.view.size(), "byte") + ")");
      document_.unread.push_back(
          {Unread::Kind::kMetadata, path, path.text(), {}, [content] { return content; }});
    }
  }

  void read_tensor(const FlatTable& tensor, const std::string& name) {
    const auto buffer = tensor.number<uint32_t>(TensorField::kBuffer);
    const Extent extent = buffer == 0 ? Extent{} : item_at(buffers_, buffer, "buffer");
    const bool is_sparse = tensor.table(TensorField::kSparsity).has_value();
    if (extent.size == 0 && !is_sparse &&
        tensor.number<uint32_t>(TensorField::kExternalBuffer) == 0)
      return note_activation(tensor, name);
    Node node = node_of(tensor, extent, {name});
    // The subgraphs of several signatures each list the weights that they share.
    const auto [first, is_new] = listed_.try_emplace({name, extent}, constants_.size());
    if (!is_new && !is_sparse && is_same_constant(constants_[first->second].node, node)) return;
    if (!names_.claim(name)) repeats_.push_back(constants_.size());
    constants_.push_back({name, std::move(node)});
    const auto quantization = tensor.table(TensorField::kQuantization);
    if (quantization && quantization->number<uint8_t>(QuantizationField::kDetailsType) != 0)
      document_.add_dropped_field(member_path(name, "quantization"), "blockwise or custom");
  }

  static bool is_same_constant(const Node& a, const Node& b) {
    return a.is<Tensor>() && b.is<Tensor>() && a.get<Tensor>()->type() == b.get<Tensor>()->type() &&
           have_same_scales(a.quantization.get(), b.quantization.get());
  }

  Node node_of(const FlatTable& tensor, Extent extent, const Place& place) {
    const auto unsupported = [&](Rule rule, std::string message) {
      return Node{Unreadable({rule, Severity::kError, place, std::move(message),
                              "use the model that this one was made from"})};
    };
    if (tensor.number<uint32_t>(TensorField::kExternalBuffer) != 0)
      return unsupported(Rule::kUnread, "tenvert does not read a buffer in another file");
    if (is_cut(extent)) {
      const TensorType type(dtype_of(tensor).value_or(DType::kUint8),
                            tensor.integers<int32_t>(TensorField::kShape), place);
      return cut_tensor(place, cut_message(extent), type, {name_of(type.dtype()), extent.size},
                        context_.options);
    }
    Node node = read_constant(tensor, take(extent, place), place, context_);
    if (is_compressed_ && node.is<Unreadable>())
      return unsupported(Rule::kUnsupportedDtype, "TFLite Micro's compression cannot be decoded");
    return node;
  }

  // A tensor that is computed has no values, but its scales settle what the model does.
  void note_activation(const FlatTable& tensor, const std::string& name) {
    const auto quantization = quantization_of(tensor, {name}, file_);
    if (quantization == nullptr) return;
    const std::string owner = activations_.claim_like(name);
    const auto note = [&](std::string_view part, const Tensor& numbers) {
      document_.fields.push_back(
          {FieldKind::kSetting, member_path(owner, part).text(), std::string(), numbers});
    };
    note("scale", quantization->scales);
    note("zero_point", quantization->zero_points);
  }

  // A compiler for an accelerator moves the weights into the data of a custom operator.
  void read_operator(const FlatTable& operation) {
    constexpr size_t kLargestOptions = 4096;
    const std::string path = fmt::format("operator_{}", operators_++);
    const FlatTable& code =
        item_at(codes_, operation.number<uint32_t>(OperatorField::kCode), "operator code");
    // These fields are only verified.
    operation.elements(OperatorField::kInputs, sizeof(int32_t));
    operation.elements(OperatorField::kOutputs, sizeof(int32_t));
    operation.table(OperatorField::kOptions);
    const Extent extent =
        extent_in(operation, OperatorField::kCustomData, OperatorField::kCustomOffset);
    if (extent.size <= kLargestOptions && !is_cut(extent)) return;
    const std::string what = fmt::format("the data of the custom operator {}",
                                         quote(code.text(OperatorCodeField::kCustomName)));
    context_.findings.warn(Rule::kUnread, {path},
                           fmt::format("tenvert does not read {}, {}, which may hold weights", what,
                                       human_size(extent.size)),
                           "for all the weights, use the model from before it was compiled");
    document_.unread.push_back(
        {Unread::Kind::kBytes, path, what, {}, [data = take(extent, {path})] { return data; }});
  }

  // The digest of all the bytes that no tensor or field stands for.
  uLong digest_of_rest() const {
    uLong digest = 0;
    uint64_t done = 0;
    const auto add_until = [&](uint64_t end) {
      if (end > done)
        digest = crc32_z(digest, reinterpret_cast<const Bytef*>(&file_.view[done]), end - done);
    };
    for (const Extent& extent : taken_) {
      add_until(extent.offset);
      done = std::max(done, extent.offset + extent.size);
    }
    add_until(file_.view.size());
    return digest;
  }

  const ReadContext& context_;
  const SharedBytes& file_;
  FlatTable model_;
  std::vector<FlatTable> codes_;
  std::vector<Extent> buffers_;
  bool is_compressed_ = false;

  Document document_;
  Struct constants_;
  std::map<std::pair<std::string, Extent>, size_t> listed_;
  UniqueNames names_;
  UniqueNames activations_;
  std::vector<size_t> repeats_;  // the constants whose names are taken
  std::set<Extent> taken_;
  size_t taken_bytes_ = 0;
  size_t operators_ = 0;
};

}  // namespace

Document read_constants(const ReadContext& context) { return ConstantReader(context).read(); }

}  // namespace tenvert::tflite
