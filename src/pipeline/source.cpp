#include "pipeline/source.h"

#include <deque>

#include "base/folders.h"
#include "base/text.h"
#include "base/usage_error.h"
#include "containers/grpc.h"
#include "containers/tfrecord.h"
#include "encoding/json/documents.h"
#include "encoding/json/node_writer.h"
#include "encoding/proto/text_walker.h"
#include "formats/table.h"
#include "pipeline/json_source.h"
#include "pipeline/message_source.h"
#include "pipeline/models.h"
#include "pipeline/record_source.h"
#include "pipeline/unwrap.h"
#include "pipeline/wrong_file.h"

namespace tenvert {
namespace {

Bytes content_of(Bytes text) { return trim(text.substr(bom_length(text))); }
bool opens_with_bracket(Bytes text) { return text.starts_with('{') || text.starts_with('['); }

// A bare value, or JSON behind a comment or a code fence, which the parser then explains.
bool may_be_json(const Input& input) {
  const Bytes start = content_of(input.bytes()).substr(0, 4096);
  return is_json(format_of_path(input.path).encoding.value_or(Encoding::kOwn)) ||
         is_digit(start[0]) || start[0] == '-' || start[0] == '"' || start.starts_with("true") ||
         start.starts_with("false") || start.starts_with("NaN") || start.starts_with("Infinity") ||
         start.find_first_of("{[") != Bytes::npos;
}

bool is_json_value(Bytes text) {
  size_t end = 0;
  Findings().attempt([&] { end = JsonTree(text).parse(0, text.size()).end; });
  return end == text.size();
}

Encoding sniff_encoding(const Input& input) {
  const Bytes bytes = input.bytes();
  const Bytes content = content_of(bytes);
  if (starts_with_record(bytes)) return Encoding::kTfrecord;
  if (starts_with_frame(bytes)) return Encoding::kGrpc;
  if (opens_with_bracket(bytes)) return Encoding::kJson;
  if (!looks_like_text(bytes) && !opens_with_bracket(content)) {
    const bool is_damaged =
        format_of_path(input.path).encoding == Encoding::kTfrecord && !is_canonical_message(bytes);
    return is_damaged ? Encoding::kTfrecord : Encoding::kPb;
  }
  // A proto of strings can look like text: a tag may be a newline, and a length a bracket.
  if (is_canonical_message(bytes) && !is_json_value(content)) return Encoding::kPb;
  if (opens_with_bracket(content) || starts_with_event(content)) return Encoding::kJson;
  if (looks_like_text_proto(content)) return Encoding::kTxtpb;
  return may_be_json(input) ? Encoding::kJson : Encoding::kPb;
}

// The row that takes the file's bytes as they are; none if they are JSON or a message.
Ranking rank_file(const ReadContext& context) {
  const Format from = context.options.from;
  if (from.schema != nullptr) {
    return from.schema->has(Encoding::kOwn) ? Ranking{from.schema, Match::kStated} : Ranking();
  }
  if (from.encoding && from.encoding != Encoding::kPb && from.encoding != Encoding::kTxtpb)
    return {};
  const Ranking best = best_row([&](const Schema& row) {
    const bool is_asked = row.probe_file != nullptr && (!from.encoding || row.model);
    return is_asked ? row.probe_file(context.input, context.options) : Match::kNone;
  });
  const Bytes bytes = context.input.bytes();
  // A model is possible by its file's name alone.
  const bool is_guess =
      best.match == Match::kFallback || (best.match == Match::kPossible && best.row->model);
  return is_guess && (starts_with_record(bytes) || is_canonical_message(bytes)) ? Ranking() : best;
}

// The files stay open for as long as the reader lives, since their tensors may refer to them.
PartReader part_reader() {
  return [files = std::make_shared<std::deque<std::pair<Input, Source>>>()](
             const std::string& path, const ReadOptions& options, Findings& findings) {
    auto& [input, source] = files->emplace_back(open_input(path), Source());
    source = identify(input, options, findings);
    if (source.is_list) return Document{read_all(source, options, findings).tree};
    Document document;
    if (source.read)
      source.read(options, findings,
                  [&](Entry entry, Findings&) { document = std::move(entry.document); });
    return document;
  };
}

void open_own_format(const Schema& schema, const ReadContext& context, Source& source) {
  if (schema.model && (context.options.models || !schema.file)) {
    require_model_wanted(schema, context.options);
    source.model = make_model(schema, schema.model->read(context.input.bytes(), context.findings),
                              context.input);
    if (!schema.file) return;
  }
  source.format = {&schema, Encoding::kOwn};
  if (schema.log) return open_log(schema, context, source);
  source.read = [&schema, &input = context.input, read_part = part_reader()](
                    const ReadOptions& options, Findings& findings, const EntryVisitor& visit) {
    yield_entry(std::nullopt, findings, visit, [&](Findings& own) {
      return Entry{schema.file.value().read({input, options, own, {}, &read_part}), &schema};
    });
  };
}

// A format with a layout of its own comes first, if its probe is sure. Then come the files that
// people mistake for tensors, the less sure probes, and last the encodings of JSON and messages.
void open_source(const ReadContext& context, Source& source) {
  const Bytes bytes = context.input.bytes();
  const Format from = context.options.from;
  const auto [row, match] = rank_file(context);
  if (bytes.empty() && row != nullptr && row->log && context.options.server != nullptr)
    return open_own_format(*row, context, source);
  if (content_of(bytes).empty() && !(row != nullptr && row->file && row->file->needs_dtype)) {
    refuse(Rule::kEmptyInput, {},
           bytes.empty() ? "the file is empty" : "the file is empty but for white space",
           "check the step that wrote it");
  }
  if (match > Match::kLikely || match == Match::kFallback)
    return open_own_format(*row, context, source);
  if (!starts_with_record(bytes)) refuse_foreign_file(bytes);
  refuse_bad_start(context.input);
  if (row != nullptr && !row->model) return open_own_format(*row, context, source);
  Encoding encoding = from.encoding ? *from.encoding : sniff_encoding(context.input);
  if (row != nullptr && !is_json(encoding)) return open_own_format(*row, context, source);
  if (from.schema != nullptr && !from.schema->has(encoding)) encoding = Encoding::kJson;
  if (is_framed(encoding)) return open_framed(encoding, context, source);
  if (encoding == Encoding::kPb || encoding == Encoding::kTxtpb)
    return open_message(encoding, context, source);
  source.json = bytes;
  open_json(context, source);
}

// For --side output: tensors that have no role of their own count as a model's outputs.
Source::Read as_outputs(Source::Read read) {
  return [read = std::move(read)](const ReadOptions& options, Findings& findings,
                                  const EntryVisitor& visit) {
    read(options, findings, [&](Entry entry, Findings& own) {
      if (entry.document.role == Role::kData) entry.document.role = Role::kResponse;
      visit(std::move(entry), own);
    });
  };
}

}  // namespace

Source identify(Input& input, const ReadOptions& options, Findings& findings) {
  Source source = {options.from};
  Findings faults;
  bool is_yaml = false;
  faults.attempt([&] {
    if (input.bytes().empty() && input.path != "-" && is_folder(input.path))
      return open_own_format(folder_schema(), {input, options, faults}, source);
    is_yaml = unwrap(input, options);
    ReadOptions unwrapped = options;
    if (is_yaml) unwrapped.from.encoding = Encoding::kYaml;
    open_source({input, unwrapped, faults}, source);
  });
  if (is_yaml) source.format.encoding = Encoding::kYaml;
  for (Finding fault : faults.all()) {
    const bool may_be_yaml = fault.rule == Rule::kSyntax ||
                             (fault.rule == Rule::kUnknownFormat && !source.format.encoding);
    if (may_be_yaml && !is_yaml) mention_yaml(fault, input.bytes());
    findings.add(std::move(fault));
  }
  const bool is_broken = std::ranges::count(faults.all(), Rule::kSyntax, &Finding::rule) > 0;
  if (is_broken && !source.read && !source.model) findings.report_ignored_cause();
  if (source.read && options.side == Role::kResponse)
    source.read = as_outputs(std::move(source.read));
  return source;
}

Contents read_all(const Source& source, const ReadOptions& options, Findings& findings) {
  Contents contents;
  List documents;
  if (!source.read) return contents;
  source.read(options, findings, [&](Entry entry, Findings&) {
    const Node* const among_tensors = entry.document.tensor_parameters();
    for (const Field& field : entry.document.fields) {
      const auto* const tree = std::get_if<Node>(&field.value);
      if (tree != nullptr && tree == among_tensors) continue;
      contents.fields.emplace_back(member_path(entry.prefix(), field.label()).text(),
                                   tree != nullptr ? nested_text(*tree) : field.text());
    }
    if (const auto* const rows = entry.document.root.get<JsonText>()) {
      contents.fields.emplace_back(member_path(entry.prefix(), "rows").text(), rows->text);
    }
    documents.items.resize(entry.index.value_or(0));
    documents.items.push_back(std::move(entry.document).tree());
  });
  const bool is_single = !source.is_list && !documents.items.empty();
  contents.tree = is_single ? std::move(documents.items[0]) : Node{std::move(documents)};
  return contents;
}

void yield_entry(std::optional<size_t> index, Findings& findings, const EntryVisitor& visit,
                 const std::function<std::optional<Entry>(Findings&)>& read) {
  Findings within;
  Findings& own = index ? within : findings;
  own.attempt([&] {
    std::optional<Entry> entry = read(own);
    if (!entry) return;
    entry->index = index;
    visit(std::move(*entry), own);
  });
  if (!within.all().empty()) findings.merge(within, item_path("", index.value_or(0)));
}

}  // namespace tenvert
