#include "pipeline/wrong_file.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "encoding/proto/text_habits.h"
#include "findings/finding.h"
#include "findings/pasted.h"
#include "formats/table.h"

namespace tenvert {
namespace {

using namespace std::string_view_literals;

struct ForeignFile {
  std::string_view magic;
  std::string_view what;
  std::string_view help;
  size_t offset = 0;  // of the magic
  // What the file starts with, since a later magic alone may be the content of a string.
  std::string_view start;
};

constexpr std::string_view kSaveAsUtf8 =
    "save it as UTF-8, as with iconv -f UTF-16 -t UTF-8; in PowerShell, > writes UTF-16";
constexpr std::string_view kNeverUnpickled =
    "pickles are never run; save the arrays with torch.save, numpy.savez or safetensors";
constexpr std::string_view kSaveArrays =
    "load it with its own library, and save the arrays with numpy.savez";
constexpr std::string_view kSaveAsPng = "save it as PNG or JPEG, or send its bytes as NAME=@FILE";

constexpr std::array kForeignFiles = std::to_array<ForeignFile>({
    {kLfsPointer, "a Git LFS pointer, not the file that it stands for", "run git lfs pull"},
    {"\x1f\x8b", "compressed with gzip twice, or a damaged gzip file",
     "unpack it, as in: gunzip -c FILE | tenvert inspect -"},
    {"\x28\xb5\x2f\xfd", "compressed with zstd",
     "unpack it, as in: zstd -dc FILE | tenvert inspect -"},
    {"\xfd"
     "7zXZ",
     "compressed with xz", "unpack it, as in: xz -dc FILE | tenvert inspect -"},
    {"\xff\xfe\0\0"sv, "UTF-32 text", "save it as UTF-8"},
    {"\0\0\xfe\xff"sv, "UTF-32 text", "save it as UTF-8"},
    {"\xff\xfe", "UTF-16 text", kSaveAsUtf8},
    {"\xfe\xff", "UTF-16 text", kSaveAsUtf8},
    {"{\0"sv, "UTF-16 text", kSaveAsUtf8},
    {"[\0"sv, "UTF-16 text", kSaveAsUtf8},
    {"\0{\0"sv, "UTF-16 text", kSaveAsUtf8},
    {"\0[\0"sv, "UTF-16 text", kSaveAsUtf8},
    {"\x80\x02", "a Python pickle", kNeverUnpickled},
    {"\x80\x03", "a Python pickle", kNeverUnpickled},
    {"\x80\x04", "a Python pickle", kNeverUnpickled},
    {"\x80\x05", "a Python pickle", kNeverUnpickled},
    {"(lp0", "a Python pickle", kNeverUnpickled},
    {"(dp0", "a Python pickle", kNeverUnpickled},
    {"cnumpy", "a Python pickle", kNeverUnpickled},
    {"\x89HDF", "an HDF5 file", kSaveArrays},
    {"PAR1\x15", "a Parquet file", kSaveArrays},
    {"GIF87a", "a GIF picture", kSaveAsPng},
    {"GIF89a", "a GIF picture", kSaveAsPng},
    {"II*\0"sv, "a TIFF picture", kSaveAsPng},
    {"MM\0*"sv, "a TIFF picture", kSaveAsPng},
    {"WEBPVP8", "a WebP picture", kSaveAsPng, 8, "RIFF"},
    {"ftypheic", "a HEIC picture", kSaveAsPng, 4, "\0\0"sv},
    {"ftypavif", "an AVIF picture", kSaveAsPng, 4, "\0\0"sv},
    {"HTTP/", "an HTTP reply with its headers", "save the body alone; leave out curl's -i"},
    {"<!DOCTYPE", "a web page", "the download probably failed; check the address and your access"},
    {"<!doctype", "a web page", "the download probably failed; check the address and your access"},
    {"<html", "a web page", "the download probably failed; check the address and your access"},
});

const JsonValue* error_message(const JsonValue& value) {
  const JsonValue* const error = value.find("error");
  const JsonValue* const message =
      error != nullptr && error->is_object() ? error->find("message") : error;
  return message != nullptr && message->is_string() ? message : nullptr;
}

// Null for any other object.
const char* openai_kind(const JsonValue& value) {
  const auto has = [&](std::string_view key) { return value.find(key) != nullptr; };
  const auto first_has = [&](std::string_view list, std::string_view key) {
    const auto first = has(list) ? value.find(list)->first_item() : std::nullopt;
    return first && first->find(key) != nullptr;
  };
  if (first_has("messages", "role")) return "chat request";
  if (has("prompt") && (has("model") || has("max_tokens"))) return "completion request";
  if (has("input") && has("model")) return "embedding request";
  return first_has("choices", "index") || first_has("data", "embedding") ? "reply" : nullptr;
}

}  // namespace

void refuse_foreign_file(Bytes bytes) {
  for (const auto& [magic, what, help, offset, start] : kForeignFiles) {
    if (!bytes.starts_with(start) || bytes.size() < offset ||
        !bytes.substr(offset).starts_with(magic))
      continue;
    refuse(Rule::kUnknownFormat, {}, "this is " + std::string(what), std::string(help));
  }
}

void refuse_bad_start(const Input& input) {
  const size_t start = bom_length(input.bytes());
  const Format named = format_of_path(input.path);
  std::optional<Finding> fault;
  if (named.encoding == Encoding::kTxtpb) fault = explain_text_habit(input.bytes(), start);
  if (named.schema != nullptr && named.schema->is_table &&
      input.bytes().substr(start).starts_with("```"))
    fault = explain_pasted(input.bytes(), start, "a table");
  if (fault) throw DataError(*fault);
}

std::optional<Finding> explain_object(const JsonValue& value) {
  constexpr std::array<std::string_view, 4> kUsualKeys = {"instances", "predictions", "inputs",
                                                          "outputs"};
  Finding finding = unknown_object(value);
  if (const char* const kind = openai_kind(value)) {
    finding.message =
        std::string("this is an OpenAI-style ") + kind + ", which is no request of tensors";
    finding.help = Hint("leave the file out with {}, or check it as named arrays with {}",
                        Flag::kExclude, Option{Flag::kFrom, "plain"});
    return finding;
  }
  for (const JsonMember& member : value.members()) {
    const auto meant = nearest(member.name(), kUsualKeys);
    if (!meant || meant == member.name()) continue;
    finding.help = "did you mean " + quote(*meant) + " for " + quote(member.name()) + "?";
    return finding;
  }
  return std::nullopt;
}

Finding unknown_object(const JsonValue& value, bool is_one_line) {
  const auto is_feature = [](const JsonMember& member) {
    return !member.value.is_object() || member.value.find("b64") != nullptr;
  };
  const Hint as_instance =
      is_one_line && std::ranges::all_of(value.members(), is_feature)
          ? Hint("if it is one instance, as gcloud's --json-instances takes it, add {}",
                 Option{Flag::kFrom, "jsonl"})
          : Hint();
  return {
      Rule::kUnknownFormat,
      Severity::kError,
      {"", value.offset()},
      "the keys of this object fit no schema of a tensor or a request",
      as_instance.then({"to check it as named arrays, add {}; for a message of your own, add {}",
                        Option{Flag::kFrom, "plain"}, Flag::kProto})};
}

bool is_failed_call(const JsonValue& value) {
  constexpr std::array kReplyKeys =
      std::to_array<std::string_view>({"error", "code", "status", "details", "error_type",
                                       "error_description", "instance", "model_name"});
  return error_message(value) != nullptr &&
         std::ranges::all_of(value.members(), [&](const JsonMember& member) {
           return std::ranges::count(kReplyKeys, member.name()) > 0;
         });
}

void refuse_error_reply(const JsonValue& value) {
  const JsonValue* const message = error_message(value);
  if (message == nullptr) return;
  constexpr size_t kLongestQuoted = 1000;
  refuse(Rule::kUnknownFormat, {"", message->offset()},
         "this is a server's error reply: " + quote(message->text(), kLongestQuoted),
         "the request failed, so there are no tensors");
}

}  // namespace tenvert
