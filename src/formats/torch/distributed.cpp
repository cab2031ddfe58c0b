#include "formats/torch/distributed.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "base/folders.h"
#include "base/text.h"
#include "containers/compression.h"
#include "formats/common/pickled_arrays.h"
#include "formats/common/pieces.h"
#include "formats/torch/torch.h"

namespace tenvert {
namespace torch {
namespace {

using pickle::Value;

[[noreturn]] void refuse_metadata(const std::string& message) {
  refuse(Rule::kCorrupt, {}, message, "copy or save the checkpoint again");
}

// An attribute of a dataclass, which has only a few.
const Value& attribute_of(const Value& object, Bytes name) {
  constexpr size_t kMostEntries = 64;
  const Value& state = object[Value::kState];
  if (state.items.size() > kMostEntries) refuse_metadata("the metadata has an unknown object");
  return state.find(name);
}

Bytes checked_key(const Value& key) {
  constexpr size_t kLongestKey = 4096;
  if (!key.is_text() || key.text.size() > kLongestKey)
    refuse_metadata("the metadata has a malformed name");
  return key.text;
}

class DistributedReader {
 public:
  DistributedReader(const Value& metadata, const ReadContext& context)
      : context_(context), folder_(std::filesystem::path(context.input.path).parent_path()) {
    const Value& places = attribute_of(metadata, "storage_data");
    for (size_t i = 0; places.is(Value::Type::kDict) && i < places.items.size(); i += 2) {
      const Value& start = attribute_of(places[i], "offset");
      places_[{checked_key(attribute_of(places[i], "fqn")),
               start.is(Value::Type::kNone) ? Shape() : pickled_sizes(start, "an offset", {})}] =
          &places[i + 1];
    }
  }

  Document read(const Value& entries) && {
    Struct members;
    for (size_t i = 0; i < entries.items.size(); i += 2) {
      const Bytes key = checked_key(entries[i]);
      const Value& entry = entries[i + 1];
      Node node;
      try {
        node = name_of(entry).ends_with(".BytesStorageMetadata") ? read_object(key)
                                                                 : read_tensor(key, entry);
      } catch (DataError& data_error) {
        // Only an unsupported dtype is a fault of one tensor alone.
        data_error.finding.place = {key};
        if (data_error.finding.rule != Rule::kUnsupportedDtype) throw;
        node = {Unreadable(std::move(data_error.finding))};
      }
      if (holds_values(node)) members.push_back({std::string(key), std::move(node)});
    }
    whole_.root = {std::move(members)};
    return std::move(whole_);
  }

 private:
  struct DataFile {
    SharedBytes content;
    size_t claimed = 0;
  };

  Node read_tensor(Bytes key, const Value& entry) {
    const Value& properties = attribute_of(entry, "properties");
    const Bytes name =
        name_of(properties[Value::kState].is_sequence() ? properties[Value::kState][0]
                                                        : attribute_of(properties, "dtype"));
    const auto dtype = find_dtype(name.substr(name.find('.') + 1));
    if (!dtype || is_text(*dtype)) {
      refuse(Rule::kUnsupportedDtype, {},
             "the tensor has the type " + quote(name) + ", which is not read",
             "save it as another dtype");
    }
    const TensorType type(*dtype, pickled_sizes(attribute_of(entry, "size"), "the shape", {}));
    const Value& chunks = attribute_of(entry, "chunks");
    std::vector<TensorPiece> pieces;
    for (size_t i = 0; i < chunks.items.size(); ++i) {
      Shape start = pickled_sizes(attribute_of(chunks[i], "offsets"), "an offset", {});
      const TensorType stated(*dtype,
                              pickled_sizes(attribute_of(chunks[i], "sizes"), "a size", {}));
      if (stated.count() == 0) {
        if (++empty_pieces_ > context_.input.bytes().size())
          refuse_metadata("the metadata repeats its pieces");
        continue;
      }
      const Node saved = read_piece(key, start).root;
      if (saved.is<Unreadable>()) throw DataError(*saved.get<Unreadable>()->why);
      if (!saved.is<Tensor>() || saved.get<Tensor>()->type() != stated) {
        refuse_metadata(fmt::format("the piece at {} is not the {} that the metadata describes",
                                    format_shape(start), stated.describe()));
      }
      pieces.push_back({std::move(start), *saved.get<Tensor>()});
    }
    return {assembled(type, std::move(pieces), {},
                      {Rule::kCorrupt, "save the checkpoint again, from all of its ranks"})};
  }

  Node read_object(Bytes key) {
    Document object = read_piece(key, {});
    for (Field& field : std::exchange(object.fields, {})) {
      const bool is_whole = field.name == "value" && !holds_values(object.root);
      field.name =
          is_whole ? std::string(key)
                   : fmt::format("{}{}{}", key, field.name.starts_with('[') ? "" : ".", field.name);
      whole_.fields.push_back(std::move(field));
    }
    return whole_.adopt(std::move(object), key);
  }

  Document read_piece(Bytes key, const Shape& start) {
    const auto found = places_.find({key, start});
    if (found == places_.end())
      refuse_metadata("the metadata names no file for the piece at " + format_shape(start));
    const Value& place = *found->second;
    const std::string name(checked_key(attribute_of(place, "relative_path")));
    DataFile& file = open(name);
    const auto offset = static_cast<size_t>(attribute_of(place, "offset").number);
    const auto length = static_cast<size_t>(attribute_of(place, "length").number);
    const size_t size = file.content.view.size();
    if (offset > size || length > size - offset) {
      refuse(Rule::kTruncated, {},
             fmt::format("a piece of {} at byte {} lies outside {}, which has {}",
                         counted(length, "byte"), with_commas(offset), quote(name),
                         counted(size, "byte")),
             "copy or download that file again");
    }
    file.claimed += length;
    if (file.claimed > size)
      refuse_metadata("several pieces have the same bytes of " + quote(name));

    Input piece = {name, file.content.slice(offset, length)};
    const Value& transforms = attribute_of(place, "transform_descriptors");
    if (transforms.items.size() == 1 && transforms[0].text.starts_with("stream.zstd/")) {
      piece.content = decompress(piece.bytes());
    } else if (!transforms.items.empty()) {
      refuse(Rule::kUnread, {}, "the extension " + quote(transforms[0].text) + " is not read",
             "save the checkpoint without it");
    }
    try {
      return read_saved({piece, context_.options, context_.findings});
    } catch (DataError& data_error) {
      if (data_error.finding.rule == Rule::kUnknownFormat) {
        const bool is_safetensors = file.content.view.substr(0, 9).ends_with('{');
        refuse(is_safetensors ? Rule::kUnread : Rule::kCorrupt, {},
               fmt::format("{} has {} at byte {}", quote(name),
                           is_safetensors ? "a piece as safetensors" : "no piece",
                           with_commas(offset)),
               "save the checkpoint again, in the default serialization format");
      }
      data_error.finding.message.insert(0, "in " + quote(name) + ", ");
      throw;
    }
  }

  DataFile& open(const std::string& name) {
    if (const auto found = files_.find(name); found != files_.end()) return found->second;
    const std::filesystem::path path = name;
    if (path.is_absolute() || std::ranges::count(path, "..") > 0 ||
        path != path.lexically_normal() || name.find('\0') != std::string::npos)
      refuse_metadata("the file " + quote(name) + " is outside the checkpoint's folder");
    if (!is_file(folder_ / path)) {
      refuse(Rule::kMissingField, {}, "the file " + quote(name) + " is missing",
             "copy the files of every rank into one folder");
    }
    return files_[name] = {open_input(folder_ / path).content};
  }

  const ReadContext& context_;
  std::filesystem::path folder_;
  std::map<std::pair<Bytes, Shape>, const Value*> places_;  // by key and first index
  std::map<std::string, DataFile> files_;
  size_t empty_pieces_ = 0;
  Document whole_;
};

Document read_distributed(const ReadContext& context) {
  const pickle::Pickle metadata = pickle::parse(context.input.content);
  const Value& entries = attribute_of(*metadata.root, "state_dict_metadata");
  if (!entries.is(Value::Type::kDict)) refuse_metadata("the metadata lists no state dict");
  return DistributedReader(*metadata.root, context).read(entries);
}

// The pickle starts with its class, whose module was once torch.distributed._shard.checkpoint.
bool is_distributed_metadata(Bytes bytes) {
  const Bytes start = bytes.substr(0, 80);
  return start.starts_with('\x80') && start.find("torch.distributed.") < 16 &&
         start.find("checkpoint.metadata") != Bytes::npos;
}

}  // namespace
}  // namespace torch

constexpr Schema kDcp = {
    .name = "dcp",
    .description = "A folder of torch.distributed.checkpoint, its pieces put together; read only",
    .capabilities = {Layout::kNamed, kAllDTypes},
    .is_checkpoint = true,
    .keeps_no_order = true,
    .is_certain = probe_magic<torch::is_distributed_metadata>,
    .file = FileCodec{.read = torch::read_distributed},
};

}  // namespace tenvert
