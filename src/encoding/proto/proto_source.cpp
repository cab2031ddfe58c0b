#include "encoding/proto/proto_source.h"

#include <fmt/format.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "base/limits.h"
#include "base/text.h"
#include "base/usage_error.h"
#include "encoding/proto/reflection.h"

namespace tenvert {
namespace {

namespace protobuf = google::protobuf;

constexpr size_t kLargestProtoSource = size_t{64} << 20;

struct SyntaxError {
  int line;
  int column;
  std::string message;
};

// Later errors mostly follow from the first.
struct FirstSyntaxError : protobuf::io::ErrorCollector {
  void AddError(int line, int column, const std::string& message) override {
    if (!first) first = {line, column, message};
  }

  std::optional<SyntaxError> first;
};

// Finds what the parser would not explain, or would crash on, since it recurses without a limit.
std::optional<SyntaxError> screen_tokens(Bytes text) {
  protobuf::io::ArrayInputStream stream(text.data(), static_cast<int>(text.size()));
  FirstSyntaxError ignored;
  protobuf::io::Tokenizer tokens(&stream, &ignored);
  size_t depth = 0;
  for (bool is_first = true; tokens.Next(); is_first = false) {
    const protobuf::io::Tokenizer::Token token = tokens.current();
    if (is_first && token.text == "edition" && tokens.Next() && tokens.Next()) {
      return {{token.line, token.column,
               fmt::format("edition {} is not supported; tenvert reads proto2 and proto3",
                           tokens.current().text)}};
    }
    if (token.text == "}" && depth > 0) --depth;
    if (token.text == "{" && ++depth > kMaxMessageDepth) {
      return {{token.line, token.column,
               fmt::format("braces are nested more than {} deep", kMaxMessageDepth)}};
    }
  }
  return std::nullopt;
}

bool is_custom_option(const Message& message) {
  const auto* const option = dynamic_cast<const protobuf::UninterpretedOption*>(&message);
  if (option == nullptr || option->name().empty()) return false;
  // The standard options that bear on encodings. Others may be newer than this libprotobuf.
  const std::string& name = option->name(0).name_part();
  return option->name(0).is_extension() ||
         (name != "packed" && name != "allow_alias" && name != "map_entry" &&
          name != "message_set_wire_format");
}

// Returns whether an option among those removed needs an import.
bool remove_custom_options(Message& message) {
  const auto& reflection = *message.GetReflection();
  std::vector<const FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  bool needs_import = reflection.GetUnknownFields(message).field_count() > 0;
  for (const FieldDescriptor* field : fields) {
    if (field->message_type() == nullptr) continue;
    if (!field->is_repeated()) {
      needs_import = remove_custom_options(inner_message(message, *field)) || needs_import;
      continue;
    }
    for (int i = reflection.FieldSize(message, field); i-- > 0;) {
      Message& item = *reflection.MutableRepeatedMessage(&message, field, i);
      if (!is_custom_option(item)) {
        needs_import = remove_custom_options(item) || needs_import;
        continue;
      }
      needs_import =
          needs_import || static_cast<protobuf::UninterpretedOption&>(item).name(0).is_extension();
      reflection.SwapElements(&message, field, i, reflection.FieldSize(message, field) - 1);
      reflection.RemoveLast(&message, field);
    }
  }
  return needs_import;
}

}  // namespace

ProtoSource::ProtoSource(const Input& text) : path_(text.path) {
  const Bytes bytes = text.bytes();
  if (bytes.size() > kLargestProtoSource) {
    throw UsageError(fmt::format("{} is over {}, the limit for a .proto file", quote(path_),
                                 human_size(kLargestProtoSource)));
  }
  FirstSyntaxError errors;
  errors.first = screen_tokens(bytes);
  if (!errors.first) {
    protobuf::io::ArrayInputStream stream(bytes.data(), static_cast<int>(bytes.size()));
    protobuf::io::Tokenizer tokens(&stream, &errors);
    protobuf::compiler::Parser parser;
    parser.RecordErrorsTo(&errors);
    parser.RecordSourceLocationsTo(&locations_);
    // The parser logs a warning about a file that states no syntax.
    const protobuf::LogSilencer quiet;
    parser.Parse(&tokens, &file);
  }
  if (const auto& error = errors.first)
    throw UsageError(place(error->line, error->column) + ": " + error->message);
  file.clear_source_code_info();
  has_custom_options_ = remove_custom_options(file);
}

ProtoSource::ProtoSource(const protobuf::FileDescriptorProto& compiled, std::string set_path)
    : file(compiled), path_(std::move(set_path)) {
  if (file.syntax() == "editions") {
    throw UsageError(fmt::format(
        "{}: {} uses an edition, which is not supported; tenvert reads proto2 and proto3", path_,
        quote(file.name())));
  }
  file.clear_source_code_info();
  has_custom_options_ = remove_custom_options(file);
}

std::string ProtoSource::place(int line, int column) const {
  return line < 0 ? path_ : fmt::format("{}:{}:{}", path_, line + 1, column + 1);
}

std::string ProtoSource::place_of(const Message* element, Part part) const {
  int line = -1;
  int column = 0;
  if (!locations_.Find(element, part, &line, &column))
    locations_.Find(element, Part::NAME, &line, &column);
  return place(line, column);
}

std::string ProtoSource::place_of_import(const std::string& name) const {
  int line = -1;
  int column = 0;
  locations_.FindImport(&file, name, &line, &column);
  return place(line, column);
}

}  // namespace tenvert
