#include "pipeline/unwrap.h"

#include "base/text.h"
#include "containers/compression.h"
#include "containers/tar.h"
#include "containers/tfrecord.h"
#include "encoding/json/documents.h"
#include "encoding/pickle/pickle.h"
#include "encoding/yaml/to_json.h"
#include "findings/pasted.h"
#include "formats/table.h"

namespace tenvert {
namespace {

bool is_valid_json(Bytes text) {
  JsonDocuments documents(text);
  JsonTree tree(text);
  Findings faults;
  while (documents.next(tree, faults) && !faults.has_errors()) {
    tree.check_unread(faults);
    tree.clear();
  }
  return !faults.has_errors();
}

void undo_compression(Input& input, const ReadOptions& options) {
  const Schema* const stated = options.from.schema;
  const bool is_named_so = without_compression(input.path) != input.path;
  if (stated != nullptr && stated->file && stated->file->takes_any_bytes && !is_named_so) return;
  if (!is_compressed(input.bytes())) {
    // TensorFlow and joblib write zlib, which only its content distinguishes from other bytes.
    const std::string start = peek_zlib(input.bytes(), pickle::kProbeSize);
    if (!starts_with_record(start) && !pickle::starts_like_pickle(start)) return;
  }
  try {
    input.content = decompress(input.bytes());
  } catch (const DataError&) {
    // Raw values may begin like anything.
    if (!options.dtype || is_named_so) throw;
  }
}

void mount_archive(Input& input, const ReadOptions& options) {
  const Schema* const stated = options.from.schema;
  const bool wants_bytes = stated != nullptr && stated->file &&
                           (stated->file->takes_any_bytes || stated->file->needs_dtype);
  if (wants_bytes || !is_tar(input.bytes())) return;
  if (const auto outer = Mount::find(input.path); outer && outer->file) {
    refuse(Rule::kUnknownFormat, {}, "this is a tar archive within another",
           "unpack the outer one first");
  }
  input.mount = std::make_shared<const Mount>(input.path, read_tar(input.content));
}

}  // namespace

bool unwrap(Input& input, const ReadOptions& options) {
  undo_compression(input, options);
  mount_archive(input, options);
  const auto stated = options.from.encoding;
  const bool is_yaml = stated ? *stated == Encoding::kYaml
                              : format_of_path(input.path).encoding == Encoding::kYaml &&
                                    looks_like_text(input.bytes()) && !is_valid_json(input.bytes());
  if (!is_yaml) return false;
  YamlAsJson converted = yaml_to_json(input.bytes());
  input.original = {std::exchange(input.content, converted.json),
                    std::move(converted.source_offset)};
  return true;
}

void mention_yaml(Finding& finding, Bytes text) {
  constexpr size_t kLongestTried = size_t{4} << 20;
  if (text.size() > kLongestTried || !looks_like_text(text)) return;
  if (finding.help.suggests({Flag::kFrom, "yaml"})) return;
  // YAML would take such a character for a part of the text.
  if (explain_pasted(text, finding.place.offset.value_or(text.size()), "")) return;
  Findings().attempt([&] {
    const SharedBytes json = yaml_to_json(text).json;
    // Nearly any text is a YAML string.
    const JsonValue value = JsonTree(json.view).parse(0, json.view.size()).value;
    if (value.is_scalar() || (finding.rule != Rule::kSyntax && !value.is_object())) return;
    finding.help =
        finding.help.then({"as YAML it is sound, and {} reads it", Option{Flag::kFrom, "yaml"}});
  });
}

}  // namespace tenvert
