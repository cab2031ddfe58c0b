#include "formats/read_json.h"

#include <algorithm>

#include "base/text.h"
#include "encoding/json/documents.h"
#include "formats/detect_json.h"
#include "formats/message_io.h"
#include "formats/models.h"
#include "formats/oip/oip.h"
#include "formats/plain/lines.h"
#include "formats/plain/plain.h"
#include "formats/table.h"
#include "formats/wrong_file.h"

namespace tenvert {
namespace {

using Entries = std::vector<JsonDocuments::Entry>;

Document read_document(const Schema& schema, JsonTree& tree, const JsonValue& value,
                       const ReadContext& context) {
  if (&schema != &kPlain && value.find("error") != nullptr && detect_json(value) == nullptr) {
    refuse_error_reply(value);
  }
  if (!schema.json || (schema.json->is_protojson != nullptr && schema.json->is_protojson(value))) {
    Decoded decoded = decode_json(tree, value, schema.message->prototype(), UnknownFields::kReport,
                                  context.findings);
    return read_message(schema, decoded, context);
  }
  Document document = schema.json->read(tree, value, context);
  document.role = schema.role;
  document.schema = schema.name;
  return document;
}

void read_stream(const Schema& schema, JsonTree& tree, const Entries& entries,
                 const ReadContext& context, Contents& contents) {
  contents.stream = true;
  for (const auto& entry : entries) {
    // Lines that did not parse keep their places.
    contents.documents.resize(entry.index + 1, Document{{Invalid{}}});
    Findings findings;
    findings.attempt([&] {
      contents.documents.back() =
          read_document(schema, tree, entry.value, {context.input, context.options, findings});
    });
    context.findings.merge(findings, contents.prefix(entry.index));
  }
}

// A failed call may come before the first that succeeded.
const Schema* detect_stream(const Entries& entries) {
  const auto first =
      std::ranges::find_if(entries, [](const auto& entry) { return !entry.value.find("error"); });
  if (first == entries.end()) refuse_error_reply(entries[0].value);
  return first == entries.end() ? nullptr : detect_json(first->value);
}

// The schema whose rows these lines are; null if each line is a document.
const Schema* schema_of_rows(const Schema* stated, const JsonValue& line) {
  if (stated == nullptr)
    return detect_json(line) == nullptr && !line.find("error") ? &kInstances : nullptr;
  const bool has_rows = stated->json && !stated->json->rows_key.empty();
  return has_rows && line.find(stated->json->rows_key) == nullptr ? stated : nullptr;
}

Entries entries_of(const JsonValue& array) {
  Entries entries;
  for (const JsonValue& item : array.items()) entries.push_back({entries.size(), item});
  return entries;
}

class JsonFileReader {
 public:
  JsonFileReader(const ReadContext& context, Reading& reading)
      : context_(context),
        reading_(reading),
        stated_(reading.format.schema),
        tree_(context.input.bytes()) {}

  void read() {
    const Bytes text = tree_.text();
    if (read_large_rows()) return;
    const JsonDocuments parsed =
        parse_documents(tree_, bom_length(text), text.size(), context_.findings, announces_binary);
    const bool named_lines = format_of_path(context_.input.path).encoding == Encoding::kJsonl;
    const bool lines = parsed.lines || reading_.format.encoding == Encoding::kJsonl ||
                       (named_lines && text.substr(0, parsed.end).find('\n') == Bytes::npos);
    reading_.format.encoding = lines ? Encoding::kJsonl : Encoding::kJson;
    if (parsed.entries.empty()) {
      if (!context_.findings.has_errors())
        refuse(Rule::kEmptyInput, {}, "the stream holds no document");
      return;
    }
    context_.findings.attempt([&] { read_values(parsed, lines); });
    tree_.check_unread_runs(context_.findings);
  }

 private:
  bool read_large_rows() {
    const auto line = first_of_many_lines(tree_);
    const Schema* const schema = line ? schema_of_rows(stated_, *line) : nullptr;
    auto root = schema != nullptr ? read_sound_lines(*schema, context_) : std::nullopt;
    if (root) keep_rows(*schema, std::move(*root));
    return root.has_value();
  }

  void keep_rows(const Schema& schema, Node root) {
    reading_.format = {&schema, Encoding::kJsonl};
    reading_.contents.documents.push_back(
        {.root = std::move(root), .role = schema.role, .schema = schema.name});
  }

  void read_values(const JsonDocuments& parsed, bool lines) {
    const JsonValue& first = parsed.entries[0].value;
    if (const Schema* const schema = lines ? schema_of_rows(stated_, first) : nullptr) {
      return keep_rows(*schema, read_lines(*schema, tree_, parsed, context_));
    }
    if (parsed.lines) return read_documents(parsed.entries);
    if (!first.items().empty() && stated_ != &kPlain && first.items()[0].is_object()) {
      const Entries items = entries_of(first);
      if (stated_ != nullptr || detect_stream(items) != nullptr) return read_documents(items);
    }
    if (const ModelFormat* const model = stated_ == nullptr ? sniff_model(first) : nullptr) {
      require_model_wanted(*model, context_.options);
      reading_.model = make_model(*model, model->read_json(tree_, first, context_.findings));
      return;
    }
    reading_.format.schema = stated_ != nullptr ? stated_ : &detect(first);
    ReadContext context = context_;
    if (announces_binary(first)) context.payload = context_.input.content.slice(parsed.end);
    reading_.contents.documents.push_back(
        read_document(*reading_.format.schema, tree_, first, context));
  }

  void read_documents(const Entries& entries) {
    const Schema* const schema = stated_ != nullptr ? stated_ : detect_stream(entries);
    reading_.format.schema = schema != nullptr ? schema : &kPlain;
    read_stream(*reading_.format.schema, tree_, entries, context_, reading_.contents);
  }

  const Schema& detect(const JsonValue& value) const {
    if (const Schema* const schema = detect_json(value)) return *schema;
    refuse_error_reply(value);
    if (value.members().empty() || context_.options.plain_objects) return kPlain;
    constexpr std::array<std::string_view, 4> kUsualKeys = {"instances", "predictions", "inputs",
                                                            "outputs"};
    std::string help = "to check it as named arrays, add --from plain";
    for (const JsonMember& member : value.members()) {
      const auto meant = nearest(member.name(), kUsualKeys);
      if (meant && meant != member.name())
        help = "did you mean " + quote(*meant) + " for " + quote(member.name()) + "?";
    }
    refuse(Rule::kUnknownFormat, {"", value.offset()},
           "the keys of this object fit no schema of a tensor or a request", help);
  }

  const ReadContext& context_;
  Reading& reading_;
  const Schema* stated_;
  JsonTree tree_;
};

}  // namespace

void read_json_file(const ReadContext& context, Reading& reading) {
  JsonFileReader(context, reading).read();
}

}  // namespace tenvert
