#include "formats/write.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/failure.h"
#include "base/text.h"
#include "encoding/json/node_writer.h"
#include "encoding/proto/draft.h"
#include "formats/fit.h"
#include "formats/message_io.h"
#include "formats/table.h"

namespace tenvert {
namespace {

Document fitted(Document document, const WriteContext& context) {
  if (keeps_original(document, context)) return document;
  return fit(std::move(document), context.schema.capacity_in(context.encoding), context);
}

// Runs `step` on each document, with findings placed in the stream.
template <class Step>
void for_each_document(Contents& contents, const WriteContext& context, Step step) {
  for (size_t i = 0; i < contents.documents.size(); ++i) {
    Findings findings;
    findings.attempt([&] {
      step(contents.documents[i],
           WriteContext{context.schema, context.encoding, context.options, findings});
    });
    context.findings.merge(findings, contents.prefix(i));
  }
}

Document as_one_document(Contents contents, const WriteContext& context) {
  if (contents.documents.size() == 1) return std::move(contents.documents[0]);
  if (context.schema.role != Role::kData) {
    refuse(Rule::kSeveralTensors, {},
           fmt::format("{} holds one message, and there are {}",
                       name_of(Format{&context.schema, context.encoding}),
                       with_commas(contents.documents.size())),
           "pick one, as in --select '[0]', or write jsonl or tf-warmup");
  }
  Document whole = {contents.tree()};
  for (const Document& document : contents.documents) {
    for (const Field& field : document.fields) {
      if (!whole.field(field.meaning)) whole.fields.push_back(field);
    }
  }
  return whole;
}

Emitter prepare_row_lines(Document document, const WriteContext& context) {
  Capacity rows_only = context.schema.capacity;
  rows_only.fields = {};
  const Node root = fit(std::move(document), rows_only, context).root;
  check_rows(root);
  return [root](const Sink& sink) { write_row_lines(sink, root); };
}

Emitter prepare_json(Contents contents, const WriteContext& context) {
  const bool lines = context.encoding == Encoding::kJsonl;
  if (lines && !contents.stream && context.schema.json && !context.schema.json->rows_key.empty()) {
    return prepare_row_lines(std::move(contents.documents.at(0)), context);
  }
  std::vector<JsonBody> bodies;
  for_each_document(contents, context, [&](Document& document, const WriteContext& own) {
    const Document ready = fitted(std::move(document), own);
    bodies.push_back(own.schema.json ? own.schema.json->write(ready, own)
                                     : draft_message(ready, own).json(own.findings));
  });
  const JsonLayout layout =
      context.options.pretty && !lines ? JsonLayout::kPretty : JsonLayout::kCompact;
  return
      [bodies = std::move(bodies), layout, as_array = contents.stream && !lines](const Sink& sink) {
        JsonWriter json(sink, layout);
        const auto write_bodies = [&] {
          for (const JsonBody& body : bodies) {
            body(json);
            if (!as_array) json.end_line();
          }
        };
        as_array ? json.array(write_bodies) : write_bodies();
        if (as_array) json.end_line();
        json.flush();
      };
}

Emitter prepare_file(Contents contents, const WriteContext& context) {
  const FileCodec& codec = context.schema.file.value();
  if (codec.records == nullptr) {
    return codec.write({{fitted(as_one_document(std::move(contents), context), context)}}, context);
  }
  for_each_document(contents, {*codec.records, Encoding::kPb, context.options, context.findings},
                    [](Document& document, const WriteContext& own) {
                      document = fitted(std::move(document), own);
                    });
  return context.findings.has_errors() ? Emitter() : codec.write(contents, context);
}

}  // namespace

Emitter prepare_output(Contents contents, Format format, const WriteOptions& options,
                       Findings& findings) {
  const WriteContext context = {*format.schema, format.encoding.value(), options, findings};
  if (format.schema->file) return prepare_file(std::move(contents), context);
  if (is_json(context.encoding)) return prepare_json(std::move(contents), context);
  Draft draft =
      draft_message(fitted(as_one_document(std::move(contents), context), context), context);
  return context.encoding == Encoding::kPb ? std::move(draft).binary(findings)
                                           : std::move(draft).text(findings);
}

void set_field(Contents& contents, const Schema& schema, std::string_view assignment) {
  const size_t equals = assignment.find('=');
  if (equals == std::string_view::npos) {
    throw Failure("--set takes FIELD=TEXT, found " + quote(assignment),
                  "write it as in --set model_name=resnet");
  }
  const std::string_view name = assignment.substr(0, equals);
  const std::string_view value = assignment.substr(equals + 1);
  if (!is_utf8(value)) throw Failure("the text for --set " + std::string(name) + " is not UTF-8");
  const auto slots = schema.document_schema().slots;
  const auto slot = std::ranges::find_if(slots, [&](const FieldSlot& candidate) {
    return candidate.name == name ||
           (candidate.meaning == Meaning::kSignatureName && name == "signature_name");
  });
  if (slot == slots.end()) {
    std::vector<std::string_view> names(slots.size());
    std::ranges::transform(slots, names.begin(), &FieldSlot::name);
    throw Failure(
        fmt::format("{} has no field {} to set", schema.name, quote(name)),
        names.empty() ? "name a request format with --to" : suggest(name, names, "its fields are"));
  }
  if (slot->name == "model_spec.version" && !value.empty() && !to_integer<int64_t>(value)) {
    throw Failure("model_spec.version is a number, found " + quote(value),
                  "for a label, set model_spec.version_label");
  }
  for (Document& document : contents.documents) {
    document.set_field(slot->meaning, slot->name, value);
    if (slot->name.starts_with("model_spec.version") && document.field(Meaning::kModelVersion) &&
        document.field(Meaning::kVersionLabel)) {
      throw Failure("a request has a version or a version label, not both",
                    "clear the other first, as in --set model_spec.version=");
    }
  }
}

}  // namespace tenvert
