#include "formats/numpy/numpy.h"

#include <algorithm>
#include <array>
#include <set>

#include "base/text.h"
#include "containers/zip.h"
#include "formats/common/stored.h"
#include "formats/numpy/array.h"

namespace tenvert {
namespace {

constexpr std::string_view kNpyExtension = ".npy";

bool is_npy(Bytes bytes) {
  return numpy::kMagic.starts_with(bytes.substr(0, numpy::kMagic.size()));
}

Document read_npy(const ReadContext& context) {
  return numpy::read_arrays(Tensor::of_bytes(context.input.content), context);
}

Emitter write_npy(const Document& document, const WriteContext& /*context*/) {
  return numpy::write_array(std::get<Tensor>(document.root.value), {}).emit;
}

bool is_zip(Bytes bytes) { return bytes.starts_with("PK\3\4") || bytes.starts_with("PK\5\6"); }

bool is_array(const ZipMember& member) {
  Buffer scratch;
  return member.bytes.read(0, std::min(member.bytes.count(), numpy::kMagic.size()), scratch) ==
         numpy::kMagic;
}

// Empty for a member that is no array.
std::optional<Document> read_member(const ZipMember& member, const ReadContext& context) {
  if (context.options.verify) verify(member);
  if (is_array(member)) return numpy::read_arrays(member.bytes, context);
  context.findings.warn(Rule::kUnknownField, {}, "the member is not a .npy array, and is left out");
  return std::nullopt;
}

[[noreturn]] void refuse_without_arrays() {
  refuse(Rule::kUnknownFormat, {}, "this zip archive holds no .npy arrays", "unpack it first");
}

// Other programs' archives are recognized by a member that all their archives have.
void refuse_foreign_zip(std::span<const ZipMember> members) {
  struct ForeignZip {
    std::string_view ending;
    const char* what;
    const char* help;
    std::string_view mentions;
  };
  constexpr auto kForeignZips = std::to_array<ForeignZip>({
      {"xl/workbook.xml", "an Excel workbook", "save the sheet as CSV"},
      {"MAR-INF/MANIFEST.json", "a TorchServe archive", "unzip it, and name the weights in it"},
      {"schema.json", "a skops model", "load it with skops.io.load, and save it with joblib.dump",
       "_skops_version"},
  });
  for (const ZipMember& member : members) {
    for (const auto& [ending, what, help, mentions] : kForeignZips) {
      if (member.name.ends_with(ending) && !is_array(member) &&
          (mentions.empty() || member.bytes.storage().view.find(mentions) != Bytes::npos))
        refuse(Rule::kUnknownFormat, {}, std::string("this is ") + what, help);
    }
  }
  // A member called .npy that is no array may be a damaged one.
  const auto may_be_array = [](const ZipMember& member) {
    return member.name.ends_with(kNpyExtension) || is_array(member);
  };
  if (!members.empty() && std::ranges::none_of(members, may_be_array)) refuse_without_arrays();
}

Document read_npz(const ReadContext& context) {
  std::vector<ZipMember> members = read_zip(context.input.content);
  refuse_foreign_zip(members);
  if (context.options.verify) inflate_ahead(members);
  Document whole;
  Struct arrays;
  std::set<std::string_view> names;
  for (const ZipMember& member : members) {
    std::string_view name = member.name;
    if (name.ends_with('/')) continue;
    if (name.ends_with(kNpyExtension)) name.remove_suffix(kNpyExtension.size());
    Findings findings;
    if (!names.insert(name).second) {
      findings.error(Rule::kDuplicateField, {}, "the archive holds " + quote(name) + " twice");
    }
    std::optional<Node> node;
    try {
      if (auto read = read_member(member, context.reporting_to(findings))) {
        node = whole.adopt(std::move(*read), name);
      } else {
        whole.unread.push_back(
            {Unread::Kind::kBytes, name, "the member " + quote(name), {}, [bytes = member.bytes] {
               return bytes.storage();
             }});
      }
    } catch (DataError& data_error) {
      data_error.finding.place.path = joined_path(name, data_error.finding.place.path);
      node = {Unreadable(std::move(data_error.finding))};
    }
    context.findings.merge(findings, name);
    if (node) arrays.push_back({std::string(name), std::move(*node)});
  }
  if (arrays.empty() && !members.empty()) refuse_without_arrays();
  whole.root = {std::move(arrays)};
  return whole;
}

Emitter write_npz(const Document& document, const WriteContext& context) {
  std::vector<ZipSource> members;
  for (const auto& [name, node] : std::get<Struct>(document.root.value)) {
    // Unpacking the archive must not write outside the folder.
    std::string path = "/" + name + "/";
    std::ranges::replace(path, '\\', '/');
    if (path.find("/../") != std::string::npos || name.find_first_of("/\\") == 0 ||
        name.find('\0') != std::string::npos || name.size() > UINT16_MAX - kNpyExtension.size() ||
        !is_utf8(name)) {
      refuse(Rule::kLossy, {name, node.offset},
             quote(name) + " cannot name a member of a zip archive",
             Hint("give it another name, as in NAME=FILE with {}, or write safetensors",
                  Flag::kSelect));
    }
    auto [size, emit] = numpy::write_array(std::get<Tensor>(node.value), {name, node.offset});
    members.push_back({name + std::string(kNpyExtension), size, std::move(emit)});
  }
  return [members = std::move(members), compress = context.options.compress](const Sink& sink) {
    write_zip(members, compress, sink);
  };
}

}  // namespace

constexpr Schema kNpy = {
    .name = "npy",
    .description = "One NumPy array",
    // The file's own name stands for the tensor's.
    .capabilities = {Layout::kTensor, numpy::kNumpyDTypes},
    .extensions = {kNpyExtension},
    .is_searched_for = true,
    .is_certain = probe_magic<is_npy>,
    .file = FileCodec{read_npy, write_npy},
};

constexpr Schema kNpz = {
    .name = "npz",
    .description = "Named NumPy arrays in a zip archive",
    .capabilities = {Layout::kNamed, numpy::kNumpyDTypes},
    .extensions = {".npz"},
    .is_searched_for = true,
    .is_certain = probe_magic<is_zip>,
    .file = FileCodec{.read = read_npz, .write = write_npz, .compresses = true},
};

}  // namespace tenvert
