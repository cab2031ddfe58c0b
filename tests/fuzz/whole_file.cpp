#include "fuzz/whole_file.h"

#include "formats/table.h"
#include "ops/compare/compare.h"
#include "ops/select.h"

namespace tenvert::fuzz {

Input exact_input(Bytes bytes) {
  Buffer buffer;
  bytes.copy(buffer.reserve(bytes.size()), bytes.size());
  return {"-", std::move(buffer).share(bytes.size())};
}

WholeFile::WholeFile(Bytes bytes, const ReadOptions& options) : input(exact_input(bytes)) {
  source = identify(input, options, findings);
  format = source.format;
  if (source.read_model && options.from.schema == nullptr)
    findings.attempt([&] { model = source.read_model(findings); });
  if (!source.read || (model && format.schema == nullptr)) return;
  List documents;
  source.read({}, findings, [&](Entry entry, Findings& own) {
    report_unreadable(entry.document.root, own);
    documents.items.push_back(entry.document.tree());
    entries.push_back(std::move(entry));
  });
  tree = source.is_list || entries.empty() ? Node{documents} : documents.items[0];
}

std::vector<Leaf> WholeFile::tensors() const { return compared_leaves(tree); }

std::vector<Format> written_formats(const Schema& schema) {
  if (schema.has(Encoding::kOwn)) {
    if (schema.file && schema.file->write == nullptr) return {};
    return {{&schema, Encoding::kOwn}};
  }
  std::vector<Format> formats;
  for (const EncodingInfo& entry : all_encodings()) {
    if (schema.has(entry.encoding) && entry.encoding != Encoding::kYaml)
      formats.push_back({&schema, entry.encoding});
  }
  return formats;
}

bool holds_values(const Schema& schema) { return schema.name != "png" && !schema.is_users(); }

bool keeps_shapes(const Schema& schema) {
  const std::string_view name = schema.name;
  return name != "csv" && name != "tsv" && name != "blob" && name != "perf-analyzer" &&
         !name.starts_with("tf-classify") && name != "tf-regress-response" &&
         !name.ends_with("example");
}

bool states_dtypes(Format format) {
  const Schema& schema = *format.schema;
  return schema.name != "raw" && keeps_shapes(schema) && schema.same_json_as.empty() &&
         (schema.name.starts_with("oip") || !schema.json || !is_json(format.encoding.value()));
}

}  // namespace tenvert::fuzz
