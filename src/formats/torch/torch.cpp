#include "formats/torch/torch.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/limits.h"
#include "base/text.h"
#include "formats/common/pickled.h"
#include "formats/common/trailing.h"
#include "formats/torch/modules.h"
#include "formats/torch/tensors.h"

namespace tenvert {
namespace torch {
namespace {

using pickle::Value;

constexpr Bytes kMainPickle = "data.pkl";

Document read_objects(const pickle::Pickle& pickle, Storages& storages,
                      const ReadContext& context) {
  const TensorSource source = {pickle, storages, context.options};
  const auto tensor = [&](const Value& value, const Place&) { return rebuild(value, source); };
  return read_pickled(pickle, {tensor, module_members, other_attributes, storages.total_bytes()},
                      context);
}

// A legacy file's first pickle is one number, in binary or, before protocol 2, as text.
bool is_legacy(Bytes bytes) {
  constexpr Bytes kMagic = "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19";
  return bytes.starts_with("L119547037146038801333356L") ||
         (bytes.starts_with('\x80') && bytes.substr(0, 24).find(kMagic) != Bytes::npos);
}

// A storage is a count of elements and then the elements, whose size only the pickle's ids tell.
Storages take_storages(SharedBytes& rest, const Value& keys, const pickle::Pickle& objects) {
  std::map<Bytes, size_t> item_sizes;
  for (const Value* id : objects.persistent_ids) {
    if (const auto storage = as_storage_id(*id))
      item_sizes.emplace(storage->key, storage->item_size);
  }
  Storages storages;
  for (size_t i = 0; i < keys.items.size(); ++i) {
    const Bytes key = keys[i].text;
    const auto size = item_sizes.find(key);
    if (size == item_sizes.end()) {
      refuse(Rule::kCorrupt, {}, "the file lists storage " + quote(key) + ", which nothing uses",
             "copy or save the file again");
    }
    constexpr size_t kCountSize = sizeof(uint64_t);
    const size_t left = rest.view.size();
    const size_t count = left < kCountSize ? 0 : load<uint64_t>(rest.view.data());
    if (left < kCountSize || count > (left - kCountSize) / size->second) {
      refuse(Rule::kTruncated, {},
             fmt::format("the file ends within storage {} of {}", i + 1, keys.items.size()),
             "copy or download the file again");
    }
    const size_t length = count * size->second;
    storages.add(key, {"", Tensor::of_bytes(rest.slice(kCountSize, length)), 0}, false);
    rest = rest.slice(kCountSize + length);
  }
  return storages;
}

Document read_legacy(const ReadContext& context) {
  SharedBytes rest = context.input.content;
  const auto take_pickle = [&] {
    pickle::Pickle taken = pickle::parse(rest);
    rest = rest.slice(taken.size);
    return taken;
  };
  // The magic number, a version, and a description of the machine.
  for (int i = 0; i < 3; ++i) take_pickle();
  const pickle::Pickle objects = take_pickle();
  const pickle::Pickle keys = take_pickle();
  Storages storages = take_storages(rest, *keys.root, objects);
  Document document = read_objects(objects, storages, context);
  if (is_legacy(rest.view) || rest.view.starts_with("PK\3\4")) {
    document.unread.push_back({Unread::Kind::kValues,
                               {},
                               "the objects that follow the first",
                               "save one object to a file"});
  } else {
    note_trailing_bytes(Tensor::of_bytes(rest), "the last storage",
                        "they are not read; save one object to a file", document, context.findings);
  }
  return document;
}

// The members share a folder of any name.
class Archive {
 public:
  explicit Archive(const SharedBytes& file) : members_(read_zip(file)) {
    for (const ZipMember& member : members_) {
      const Bytes folder = Bytes(member.name).substr(0, member.name.rfind('/') + 1);
      const Bytes name = Bytes(member.name).substr(folder.size());
      if (folder.empty() || (name != kMainPickle && name != "archive_format")) continue;
      if (folder_.empty() || folder.size() < folder_.size()) folder_ = folder;
    }
  }

  bool is_torch() const { return !folder_.empty(); }

  const ZipMember* find(Bytes name) const {
    const auto found = std::ranges::find(members_, folder_ + std::string(name), &ZipMember::name);
    return found == members_.end() ? nullptr : &*found;
  }

  // NAME.pkl, with the storages in NAME/.
  Document read(const ZipMember& pickled, const ReadContext& context) const {
    if (pickled.bytes.count() >
        std::max(kMaxDecompressedBytes, kMaxDecompressedRatio * context.input.bytes().size())) {
      refuse(Rule::kLimit, {}, "the pickle inflates to " + human_size(pickled.bytes.count()),
             "unpack the archive, and zip it again without compression");
    }
    // PyTorch can be told to write zero for every checksum.
    const bool verifies = context.options.verify && pickled.checksum != 0;
    if (verifies) verify(pickled);
    const std::string prefix = pickled.name.substr(0, pickled.name.rfind('.')) + '/';
    Storages storages;
    storages.is_big_endian = is_big_endian();
    for (const ZipMember& member : members_) {
      if (!member.name.starts_with(prefix)) continue;
      storages.add(Bytes(member.name).substr(prefix.size()), member, verifies);
    }
    return read_objects(pickle::parse(pickled.bytes.storage()), storages, context);
  }

  // TorchScript's code and extra files, and whatever else was put into the archive.
  void list_other_members(std::vector<Unread>& unread) const {
    constexpr auto kAccountedFor =
        std::to_array<Bytes>({"data", "constants", "version", "byteorder", "."});
    for (const ZipMember& member : members_) {
      const Bytes name =
          Bytes(member.name).substr(member.name.starts_with(folder_) ? folder_.size() : 0);
      const auto is_prefix = [&](Bytes start) { return name.starts_with(start); };
      if (member.bytes.count() == 0 || name.ends_with(".debug_pkl") ||
          std::ranges::any_of(kAccountedFor, is_prefix))
        continue;
      const bool is_text = is_prefix("code/") || is_prefix("extra/") || name == "traced_inputs.pkl";
      unread.push_back({name.ends_with(".npy") ? Unread::Kind::kValues
                        : is_text              ? Unread::Kind::kMetadata
                                               : Unread::Kind::kBytes,
                        name,
                        "the member " + quote(name),
                        {},
                        [bytes = member.bytes] { return bytes.storage(); }});
    }
  }

 private:
  bool is_big_endian() const {
    const ZipMember* const member = find("byteorder");
    if (member == nullptr) return false;
    Buffer scratch;
    const Bytes order = member->bytes.read(0, std::min<size_t>(member->bytes.count(), 20), scratch);
    if (order != "little" && order != "big") {
      refuse(Rule::kCorrupt, {}, "there is no byte order " + quote(order),
             "copy or save the file again");
    }
    return order == "big";
  }

  std::vector<ZipMember> members_;
  std::string folder_;
};

// Constants get the names by which TorchScript's code refers to them. A frozen model's weights are
// among them.
void add_constants(Document& document, Document constants) {
  auto* const members = document.root.get<Struct>();
  Node tree = document.adopt(std::move(constants), "CONSTANTS");
  auto* const items = tree.items();
  if (members == nullptr || items == nullptr) return;
  for (size_t i = 0; i < items->size(); ++i) {
    update_terminals((*items)[i], fmt::format("CONSTANTS.c{}", i),
                     [&](Node& node, const Path& path) {
                       if (const auto* const unreadable = node.get<Unreadable>()) {
                         Finding why = *unreadable->why;
                         why.place.path = path;
                         node.value = Unreadable(std::move(why));
                       }
                       if (holds_values(node)) members->push_back({path.text(), std::move(node)});
                     });
  }
}

Document read(const ReadContext& context) {
  if (is_legacy(context.input.bytes())) return read_legacy(context);
  const auto refuse_other = [] {
    refuse(Rule::kUnknownFormat, {}, "this is not a file that torch.save wrote",
           Hint("leave out {} to have the format detected", Flag::kFrom));
  };
  if (!context.input.bytes().starts_with("PK")) refuse_other();
  const Archive archive(context.input.content);
  if (!archive.is_torch()) refuse_other();
  const ZipMember* const main = archive.find(kMainPickle);
  if (main == nullptr) {
    refuse(Rule::kUnknownFormat, {}, "this is a program that torch.export saved",
           "save its weights: torch.save(torch.export.load(path).state_dict, 'weights.pt')");
  }
  Document document = archive.read(*main, context);
  if (const ZipMember* const constants = archive.find("constants.pkl")) {
    add_constants(document, archive.read(*constants, context));
  }
  archive.list_other_members(document.unread);
  return document;
}

bool is_archive(const SharedBytes& file) {
  constexpr size_t kNameStart = 30;
  if (file.view.size() < kNameStart || !file.view.starts_with("PK\3\4")) return false;
  const Bytes first = file.view.substr(kNameStart, load<uint16_t>(file.view.data() + 26));
  if (first.ends_with(".npy")) return false;
  if (first.ends_with("/data.pkl")) return true;
  try {
    return Archive(file).is_torch();
  } catch (const DataError&) {
    // A cut download has no directory, so its first member has to tell.
    return first.ends_with("/version") || first.find("/data/") != Bytes::npos;
  }
}

bool probe(const Input& input, const ReadOptions& /*options*/) {
  return is_legacy(input.bytes()) || is_archive(input.content);
}

}  // namespace

Document read_saved(const ReadContext& context) { return read(context); }

}  // namespace torch

constexpr Schema kTorch = {
    .name = "torch",
    .description = "PyTorch's checkpoints and TorchScript, read without running the pickle",
    .capabilities = {Layout::kNamed, kAllDTypes},
    .extensions = {".pt", ".pth"},
    .is_searched_for = true,
    .is_checkpoint = true,
    .is_certain = torch::probe,
    .file = FileCodec{.read = torch::read_saved},
};

}  // namespace tenvert
