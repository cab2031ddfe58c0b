#include "formats/hdf5/hdf5.h"

#include <algorithm>

#include "base/text.h"
#include "containers/zip.h"
#include "formats/hdf5/keras_config.h"
#include "formats/hdf5/reader.h"

namespace tenvert {
namespace hdf5 {
namespace {

constexpr std::string_view kKerasWeights = "model.weights.h5";

bool is_hdf5(const Input& input, const ReadOptions& /*options*/) {
  // A longer search would touch pages all over any other large file.
  constexpr size_t kUsualUserBlock = size_t{64} << 10;
  const Bytes bytes = input.bytes();
  // MATLAB's arrays are transposed, and its strings and cells are not what they seem.
  if (bytes.starts_with("MATLAB 7.3")) return false;
  const bool searches_all = bytes.size() > kUsualUserBlock && kHdf5.is_named_like(input.path);
  return bytes.starts_with("\x89HDF") ||
         find_superblock(bytes, searches_all ? SIZE_MAX : kUsualUserBlock).has_value();
}

Document read_hdf5(const ReadContext& context) { return read_file(context.input.content, context); }

// Goes by the first member that Keras writes, which a cut file has too, or else by the directory.
bool is_keras(const Input& input, const ReadOptions& /*options*/) {
  constexpr size_t kNameOffset = 30;
  constexpr size_t kDirectorySize = 4096;
  const Bytes bytes = input.bytes();
  if (!bytes.starts_with("PK\3\4") || bytes.size() < kNameOffset) return false;
  if (kKeras.is_named_like(input.path) ||
      bytes.substr(kNameOffset).starts_with(R"(metadata.json{"keras_version")"))
    return true;
  const Bytes tail = bytes.substr(bytes.size() - std::min(bytes.size(), kDirectorySize));
  bool has_weights = false;
  if (tail.find(kKerasWeights) != Bytes::npos) {
    Findings().attempt([&] {
      has_weights =
          std::ranges::count(read_zip(input.content), kKerasWeights, &ZipMember::name) > 0;
    });
  }
  return has_weights;
}

Document read_keras(const ReadContext& context) {
  constexpr size_t kLongestField = size_t{16} << 20;
  std::vector<ZipMember> members = read_zip(context.input.content);
  const auto count = std::ranges::count(members, kKerasWeights, &ZipMember::name);
  if (count == 0) {
    refuse(Rule::kMissingField, {}, "the archive has no " + quote(kKerasWeights),
           "unpack it and name the file with the weights, or save the model again");
  }
  if (count > 1)
    refuse(Rule::kDuplicateField, {}, "the archive holds " + quote(kKerasWeights) + " twice");
  if (context.options.verify) {
    inflate_ahead(members);
    std::ranges::for_each(members, verify);
  }
  Document document = read_file(
      std::ranges::find(members, kKerasWeights, &ZipMember::name)->bytes.storage(), context);
  for (const ZipMember& member : members) {
    if (member.name == kKerasWeights || member.name.ends_with('/')) continue;
    const bool is_setting = member.name == "config.json" || member.name == "metadata.json";
    if (is_setting && member.bytes.count() <= kLongestField) {
      const SharedBytes text = member.bytes.storage();
      const auto add_settings = [&] {
        std::ranges::move(config_settings(text.view), std::back_inserter(document.fields));
      };
      if (is_utf8(text.view) &&
          (member.name != "config.json" || Findings().attempt(add_settings))) {
        document.fields.push_back({FieldKind::kMetadata, member.name, std::string(text.view)});
        continue;
      }
    }
    // An asset, such as a vocabulary, is part of the model's state.
    context.findings.warn(Rule::kUnread, {}, "the member " + quote(member.name) + " is left out",
                          "unpack the archive to get it");
    document.unread.push_back({Unread::Kind::kBytes,
                               member.name,
                               "the member " + quote(member.name),
                               {},
                               [bytes = member.bytes] { return bytes.storage(); }});
  }
  return document;
}

constexpr Capabilities kCapabilities = {
    Layout::kNamed,
    kBasicDTypes | kTextDTypes | kComplexDTypes | DTypeSet{DType::kFloat16, DType::kBfloat16},
    {FieldKind::kMetadata}};

}  // namespace
}  // namespace hdf5

constexpr Schema kHdf5 = {
    .name = "hdf5",
    .description = "The datasets and attributes of an HDF5 file; read only",
    .capabilities = hdf5::kCapabilities,
    .extensions = {".h5", ".hdf5"},
    .is_searched_for = true,
    .is_checkpoint = true,
    .keeps_no_order = true,
    .is_certain = hdf5::is_hdf5,
    .file = FileCodec{hdf5::read_hdf5},
};

constexpr Schema kKeras = {
    .name = "keras",
    .description = "The weights and settings of a Keras model; read only",
    .capabilities = hdf5::kCapabilities,
    .extensions = {".keras"},
    .is_searched_for = true,
    .is_checkpoint = true,
    .keeps_no_order = true,
    .is_certain = hdf5::is_keras,
    .file = FileCodec{hdf5::read_keras},
};

}  // namespace tenvert
