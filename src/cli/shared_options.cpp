#include "cli/shared_options.h"

#include <cmath>
#include <utility>

#include "base/output.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/model_file.h"
#include "containers/compression.h"
#include "formats/table.h"
#include "models/expect.h"
#include "models/signature_check.h"
#include "ops/edit/slice.h"
#include "servers/rules.h"

namespace tenvert {
namespace {

bool is_terminal(const std::string& path) {
  return is_standard_output(path) && output_is_terminal();
}

}  // namespace

void ProtoOptions::define(const Parser& parser) {
  parser.heading("Your own messages");
  parser.value("--proto", protos, "FILE", "A .proto file or a descriptor set");
  parser.value("-I,--proto-path", import_paths, "DIR", "Where its imports are found");
  parser.value("--type", type, "NAME", "Its message, or package.Service/Method");
}

std::shared_ptr<const Schema> ProtoOptions::load(Role side) const {
  if (!protos.empty()) return load_message({protos, import_paths, type, side});
  if (!type && import_paths.empty()) return nullptr;
  throw UsageError(std::string(type ? "--type" : "--proto-path") + " needs a .proto file",
                   Hint("add {}{}", Option{Flag::kProto, "FILE"},
                        type && guess_dtype(*type)
                            ? Hint("; for a dtype, use {} or {}", Flag::kDtype, Flag::kCast)
                            : ""));
}

void ReadingOptions::define(const Parser& parser) {
  parser.heading("Reading");
  parser.value("--from", from, "FORMAT", "Read this format, without detection");
  parser.value("--dtype", dtype, "DTYPE",
               "The dtype of raw bytes, or of numbers in JSON or a table; GLOB=DTYPE for some");
  parser.value("--shape", shape, "SIZES", "The shape of such values, as in 2,3");
  parser.choice("--header", header, "YES|NO",
                "yes or no: whether a table's first row is its header");
  parser.choice("--empty-rows", empty_rows, "ACTION",
                "skip or keep: whether a table's empty rows are missing values");
  parser.choice("--side", side, "SIDE",
                "input or output: the half of a log, a signature or a method");
  proto.define(parser);
}

ReadOptions ReadingOptions::parse(const Texts& operands) const {
  ReadOptions options;

  if (header) options.header = *header == "yes";
  if (side == "output") options.side = Role::kResponse;
  options.message = proto.load(options.side);
  if (from) options.from = with_message(parse_format(*from), options.message.get());
  if (empty_rows) options.empty_rows = *empty_rows == "keep" ? EmptyRows::kKeep : EmptyRows::kSkip;
  for (const std::string& text : dtype) {
    const size_t equals = text.rfind('=');
    const DType stated = parse_dtype(text.substr(equals + 1));
    if (equals != std::string::npos) {
      options.named_dtypes.push_back({PathPattern(text.substr(0, equals)), stated});
    } else if (std::exchange(options.dtype, stated)) {
      throw UsageError("--dtype is given twice for all tensors", "limit one, as in GLOB=DTYPE");
    }
  }
  if (shape) options.shape = parse_sizes(*shape, "--shape");
  if (options.shape && std::ranges::count(*options.shape, -1) > 0) {
    throw UsageError("--shape states every size",
                     Hint("leave it out, and convert with {}, which takes -1", Flag::kReshape));
  }
  if (std::ranges::count(operands, "-") > 1)
    throw UsageError("standard input can be read only once");
  return options;
}

void SelectingOptions::define(const Parser& parser) {
  parser.heading("Selecting");
  parser.flag("--dequantize", dequantize, "First apply the scales of float8 and TFLite weights");
  parser.value("--select", select, "PATH", "Keep the tensors at this path or glob");
  parser.value("--exclude", exclude, "GLOB", "Leave out the tensors that match");
}

void ListingOptions::define(const Parser& parser, const char* sort_description) {
  parser.heading("Report");
  parser.value("--sort", sort, "KEY", sort_description);
  parser.value("--limit", limit, "N", "List only the first N tensors");
}

RowOrder ListingOptions::parse(std::span<const std::string_view> keys) const {
  RowOrder listing;
  if (limit) listing.limit = parse_positive("--limit", *limit);
  if (!sort) return listing;
  std::string key = lowercase(*sort);
  // The JSON reports have their own names for two columns.
  if (key == "path") key = "name";
  if (key == "bytes") key = "size";
  if (std::ranges::find(keys, key) == keys.end())
    throw UsageError("--sort does not take " + quote(*sort), suggest(key, keys));
  listing.sort = key;
  return listing;
}

void WritingOptions::define(const Parser& parser) {
  parser.heading("Writing");
  parser.value("-o,--output", output, "FILE",
               "Write this file, or with DIR/ a file for each tensor");
  parser.value("--to", to, "FORMAT",
               "SCHEMA:ENCODING, or either half; by default, what the name of -o says");
  parser.choice("--values", values, "FORM", "raw or typed, where a schema has both");
  parser.value("--set", set, "FIELD=TEXT",
               "Set a field: endpoint, model_name, parameters.KEY, metadata.KEY, ...");
  parser.choice("--call", call, "CALL", "For a warm-up file: predict, classify or regress");
  parser.flag("--pretty", pretty, "Indent JSON");
  parser.flag("--compress", compress, "Deflate the members of an .npz");
}

Target WritingOptions::parse(const Schema* message, bool is_for_server) const {
  const Format named = to ? with_message(parse_format(*to), message) : Format();
  Format format = complete_encoding(named, is_folder() ? "-" : path());
  if (format.schema == nullptr && message != nullptr && !is_for_server &&
      message->has(*format.encoding))
    format.schema = message;
  if (without_compression(path()) != path() && !is_named_gzip(path())) {
    throw UsageError("gzip is the only compression that tenvert writes",
                     "end the name in .gz, or pipe standard output into the compressor");
  }
  if (is_binary(format) && is_terminal(path())) {
    throw UsageError(name_of(format) + " is binary, and standard output is a terminal",
                     "name a file with -o, or use a pipe");
  }
  if (compress &&
      !(format.schema != nullptr && format.schema->file && format.schema->file->compresses)) {
    throw UsageError("--compress is for npz only",
                     "for other formats, end the output's name in .gz");
  }
  Target target = {format, {.pretty = pretty, .compress = compress}};
  if (format.encoding == Encoding::kYaml)
    throw UsageError("YAML is only read, never written", "write JSON, which is YAML too");
  if (format.schema != nullptr && format.schema->file && format.schema->file->write == nullptr) {
    throw UsageError(name_of(format) + " is only read, never written",
                     "write another format; the bytes of a string go --to blob");
  }
  if (format.encoding == Encoding::kBinary && is_standard_output(path())) {
    throw UsageError("a binary body needs -o, since standard output gets its header for curl -H");
  }
  target.options.on_header_length = [this](size_t length) { header_length_ = length; };
  if (call && (format.schema == nullptr || !format.schema->log))
    throw UsageError("--call is for a warm-up file only");
  if (call)
    target.logged_call =
        &*std::ranges::find(format.schema->log->calls, *call, &LogCodec::Call::name);
  if (values) target.options.values = *values == "raw" ? Values::kRaw : Values::kTyped;
  return target;
}

void WritingOptions::require_no_request(bool is_checked_as_one, Format format) const {
  if (is_checked_as_one || !set.empty() || format.encoding == Encoding::kBinary) {
    throw UsageError("a folder holds tensors, not requests",
                     Hint("leave out --server, --max-size, --set and the binary body; for a file "
                          "for each request, convert with {} or {}",
                          Flag::kEach, Flag::kBatchSize));
  }
  if (!to || !parse_format(*to).encoding) {
    throw UsageError("a folder has no extension to tell the format",
                     "name it in full, as in --to " + (to ? *to + ":json" : "npy"));
  }
}

void WritingOptions::deliver(const Emitter& emit) const {
  if (is_terminal(path())) stop_progress();
  try {
    write_output(path(), is_named_gzip(path()) ? gzipped(emit) : emit);
    if (header_length_)
      print("Inference-Header-Content-Length: " + std::to_string(*header_length_) + "\n");
  } catch (const ClosedPipe&) {
    // A reader such as `head` may close the pipe early, which is no fault.
    return;
  }
}

void CheckingOptions::define(const Parser& parser) {
  parser.heading("Checking");
  parser.value("--signature", signature, "MODEL",
               "Check against this model, and take dtypes from it");
  define_signature_name(parser, signature_name);
  parser.value("--expect", expect, "SPEC", "Check against an input given as '[NAME:]DTYPE[DIMS]'");
  define_server(parser, server);
  parser.value("--max-size", max_size, "SIZE", "Fail above this encoded size, such as 1.5MiB");
  parser.flag("--finite", finite, "Fail on NaN and infinities");
  parser.value("--range", range, "RANGE", "Fail on a value outside '[PATH:]LO..HI'");
  parser.flag("--strict", strict, "Fail on a warning too");
}

Checks CheckingOptions::parse(EnumSet<Rule> ignored) const {
  Checks checks;
  if (server) checks.server = find_server(*server);
  checks.values = {finite, range};
  if (max_size) checks.max_size = parse_size("--max-size", *max_size);
  if (signature_name && !signature) throw UsageError("--signature-name needs --signature");
  if (signature && !expect.empty()) throw UsageError("give --signature or --expect, not both");
  if (signature) {
    const InputFile file = open_model_once(*signature, ignored);
    if (!file.usable()) {
      file.print_all();
      throw UsageError("there is no signature to check against",
                       file.findings.has(Rule::kUnknownField)
                           ? Hint("`tenvert signature MODEL {} --json` saves one that {} takes",
                                  Option{Flag::kIgnore, "unknown-field"}, Flag::kSignature)
                           : "");
    }
    const Model& model = file.model.value();
    checks.names_signature = checks.calls_by_name(model);
    checks.expected = {choose_signature(model, signature_name), signature_name ? Model() : model,
                       model.name};
  }
  for (const std::string& text : expect) {
    if (!checks.expected) checks.expected = {Signature{.either_side = true}};
    std::vector<TensorSpec>& inputs = checks.expected->usual.inputs;
    const TensorSpec spec = parse_expectation(text);
    if (!spec.name.empty() && std::ranges::count(inputs, spec.name, &TensorSpec::name) > 0) {
      throw UsageError("--expect names " + quote(spec.name) + " twice");
    }
    inputs.push_back(spec);
  }
  return checks;
}

size_t parse_size(std::string_view option, std::string_view text) {
  const size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const std::string unit = lowercase(trim(text.substr(digits)));
  const size_t power = unit.empty() ? 0 : std::string_view("bkmgt").find(unit[0]);
  const std::string rest = unit.empty() ? "" : unit.substr(1);
  const auto number = to_real<double>(text.substr(0, digits));
  if (!number || power == std::string_view::npos ||
      !(rest.empty() || (power > 0 && (rest == "b" || rest == "ib" || rest == "i")))) {
    throw UsageError(std::string(option) + " takes a size, found " + quote(text),
                     "write it as in 1.5MiB, 10MB or 20000");
  }
  return static_cast<size_t>(
      std::min(*number * std::pow(rest == "b" ? 1000.0 : 1024.0, power), 0x1p62));
}

size_t parse_positive(std::string_view option, std::string_view text) {
  const uint64_t number = to_integer<uint64_t>(text).value_or(0);
  if (number == 0)
    throw UsageError(std::string(option) + " takes a whole number from 1, found " + quote(text));
  return number;
}

EnumSet<Rule> parse_rules(const Texts& ids) {
  EnumSet<Rule> rules;
  for (const std::string& id : ids) rules.insert(parse_rule(id));
  return rules;
}

void define_server(const Parser& parser, Text& server) {
  parser.choice("--server", server, "SERVER",
                "Check as tf-serving, triton, kserve, mlserver or vertex");
}

void define_rename(const Parser& parser, Texts& rename) {
  parser.value("--rename", rename, "REGEX=TEXT",
               "Replace within each tensor's path, with \\1 for a group");
}

void define_slice(const Parser& parser, Text& slice) {
  parser.value("--slice", slice, "INDEX", "Index as NumPy does, such as '0,:,2:8'",
               "give one index for all axes, as in --slice None,...,:3");
}

void define_signature_name(const Parser& parser, Text& name) {
  parser.value("--signature-name", name, "NAME", "Which of the model's signatures");
}

}  // namespace tenvert
