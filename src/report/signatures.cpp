#include "report/signatures.h"

#include <fmt/format.h>

#include "base/overloaded.h"
#include "base/text.h"
#include "encoding/json/writer.h"
#include "report/table.h"

namespace tenvert {
namespace {

Row spec_row(const char* side, const TensorSpec& spec, bool is_feature = false) {
  if (spec.column) {
    return {{printable(spec.name)},
            {side},
            {printable(spec.describe())},
            {side == std::string_view("param") ? "" : "column"},
            {spec.optional ? "optional" : "", Color::kYellow}};
  }
  std::string notes = printable(spec.kind);
  const auto note = [&](const char* text) { notes.append(notes.empty() ? "" : ", ").append(text); };
  if (spec.optional) note(is_feature && spec.kind.empty() ? "has a default" : "optional");
  if (!spec.features.empty()) note("tf.Example");
  if (spec.is_image) note("image");
  const std::string any_rank = spec.kind.empty() ? "any rank" : "";
  return {{(is_feature ? "  " : "") + printable(spec.name)},
          {side},
          {std::string(spec.dtype ? name_of(*spec.dtype) : "")},
          {spec.shape ? printable(spec.describe_shape()) : any_rank},
          {notes, Color::kYellow}};
}

void write_column_type(JsonWriter& json, const ColumnType& type) {
  json.object([&] {
    json.key("type").string(name_of(type.kind));
    if (type.kind == ColumnType::Kind::kObject) {
      json.key("properties").object([&] {
        for (const ColumnType& part : type.parts) write_column_type(json.key(part.name), part);
      });
    } else if (!type.parts.empty()) {
      write_column_type(json.key(type.kind == ColumnType::Kind::kMap ? "values" : "items"),
                        type.parts[0]);
    }
    if (type.optional) json.key("required").boolean(false);
  });
}

void write_spec(JsonWriter& json, const TensorSpec& spec) {
  json.key("name").string(spec.name);
  if (spec.column) {
    write_column_type(json.key("column"), *spec.column);
    if (spec.optional) json.key("optional").boolean(true);
    return;
  }
  spec.dtype ? json.key("dtype").string(name_of(*spec.dtype)) : json.key("dtype").null();
  if (spec.shape) {
    json.key("shape").array([&] {
      for (const Dimension& dimension : *spec.shape) {
        std::visit(Overloaded{[&](int64_t size) { json.number(size); },
                              [&](const std::string& name) { json.string(name); }},
                   dimension);
      }
    });
  } else {
    json.key("shape").null();
  }
  if (spec.optional) json.key("optional").boolean(true);
  if (!spec.kind.empty()) json.key("kind").string(spec.kind);
  if (spec.is_image) json.key("image").boolean(true);
  if (spec.features.empty()) return;
  json.key("features").array([&] {
    for (const TensorSpec& feature : spec.features) json.object([&] { write_spec(json, feature); });
  });
}

void write_signature(JsonWriter& json, const Signature& signature) {
  const auto write_side = [&](std::string_view key, const std::vector<TensorSpec>& specs) {
    json.key(key).array([&] {
      for (const TensorSpec& spec : specs) json.object([&] { write_spec(json, spec); });
    });
  };
  json.key("name").string(signature.name);
  write_side("inputs", signature.inputs);
  write_side("outputs", signature.outputs);
  if (signature.is_mlflow()) {
    write_side("params", signature.parameters);
    json.key("enforcement")
        .string(signature.enforcement == Signature::Enforcement::kMlflow ? "mlflow" : "type-hints");
  }
  if (signature.max_batch) json.key("max_batch").number(*signature.max_batch);
  if (signature.sequences != Signature::Sequences::kNone) {
    json.key("sequences")
        .string(signature.sequences == Signature::Sequences::kNamed ? "named" : "iterative");
  }
  if (signature.sequence_ids != Signature::SequenceIds::kAny) {
    json.key("sequence_ids")
        .string(signature.sequence_ids == Signature::SequenceIds::kStrings ? "strings"
                                                                           : "integers");
  }
  if (signature.states_scheduling) json.key("decoupled").boolean(signature.is_decoupled);
}

}  // namespace

std::string render_signatures(const FileResult& result, std::span<const Signature> signatures,
                              const Style& style) {
  std::string text =
      fmt::format("{}  {}, {}\n", style.paint(Color::kBold, display_name(result.file)),
                  result.format, counted(signatures.size(), "signature"));
  for (const Signature& signature : signatures) {
    text += fmt::format(
        "\n{}{}\n",
        style.paint(Color::kBold, signature.name.empty() ? "(unnamed)" : printable(signature.name)),
        signature.max_batch ? fmt::format("  in batches of at most {}", *signature.max_batch) : "");
    std::vector<Row> rows;
    for (const TensorSpec& spec : signature.inputs) {
      rows.push_back(spec_row("input", spec));
      for (const TensorSpec& feature : spec.features) {
        rows.push_back(spec_row("feature", feature, true));
      }
    }
    for (const TensorSpec& spec : signature.parameters) rows.push_back(spec_row("param", spec));
    for (const TensorSpec& spec : signature.outputs) rows.push_back(spec_row("output", spec));
    text += render_table({{"NAME"}, {"SIDE"}, {"DTYPE"}, {"SHAPE"}, {"NOTES"}}, rows, style, "  ");
  }
  return text;
}

void write_signatures_member(JsonWriter& json, std::span<const Signature> signatures) {
  json.key("signatures").array([&] {
    for (const Signature& signature : signatures)
      json.object([&] { write_signature(json, signature); });
  });
}

std::string render_signatures_json(const FileResult& result,
                                   std::span<const Signature> signatures) {
  return report_line([&](JsonWriter& json) {
    // A committed report should not change when the model's path does.
    if (!result.valid) write_result_members(json, result);
    write_signatures_member(json, signatures);
  });
}

}  // namespace tenvert
