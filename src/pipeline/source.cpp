#include "pipeline/source.h"

#include <algorithm>

#include "base/folders.h"
#include "base/natural_order.h"
#include "pipeline/coverage.h"
#include "pipeline/detect.h"
#include "pipeline/folder_policy.h"
#include "pipeline/folder_source.h"
#include "pipeline/foreign.h"
#include "pipeline/implied_values.h"
#include "pipeline/json_source.h"
#include "pipeline/message_source.h"
#include "pipeline/models.h"
#include "pipeline/record_source.h"
#include "pipeline/shards.h"
#include "pipeline/unwrap.h"

namespace tenvert {
namespace {

void open_own_format(const Schema& schema, const ReadContext& context, Source& source) {
  if (schema.model) {
    open_model(schema, context.input, source,
               [&schema, &input = context.input](Findings& findings) {
                 return schema.model->read(input.bytes(), findings);
               });
    if (!schema.file) return;
  }
  source.format = {&schema, Encoding::kOwn};
  if (schema.log) return open_log(schema, context, source);
  // Tensors may refer to the parts, which therefore stay open as long as the source.
  const auto parts = std::make_shared<Parts>(context.options);
  source.read = [&schema, &input = context.input, parts](Access access, Findings& findings,
                                                         const EntryVisitor& visit) {
    yield_entry(std::nullopt, findings, visit, [&](Findings& own) -> Entry {
      if (&schema == &folder_schema())
        return {read_folder(input.path, *parts, access, own), &schema};
      if (&schema == &shards_schema()) return {read_shards(input, *parts, own), &schema};
      return {schema.file.value().read({input, parts->options(), own}), &schema};
    });
  };
}

void open_source(const ReadContext& context, Source& source) {
  const Format format = detect_file(context.input, context.options);

  const Encoding encoding = format.encoding.value();
  if (encoding == Encoding::kOwn) return open_own_format(*format.schema, context, source);
  source.format.schema = format.schema;
  if (is_framed(encoding)) return open_framed(encoding, context, source);
  if (encoding == Encoding::kPb || encoding == Encoding::kTxtpb)
    return open_message(encoding, context, source);
  source.json = context.input.bytes();
  open_json(context, source);
}

// A binary map's order is by bytes or by chance.
void sort_names(Node& tree) {
  update_nodes(tree, [](Node& node) {
    if (auto* const members = node.get<Struct>())
      std::ranges::stable_sort(*members, NaturalOrder(), &Member::name);
  });
}

// Every document passes here on its way to a command, so none can skip what was not read.
Source::Read accounted(Source::Read read, Role side, bool is_text) {
  return [read = std::move(read), side, is_text](Access access, Findings& findings,
                                                 const EntryVisitor& visit) {
    read(access, findings, [&](Entry entry, Findings& own) {
      Document& document = entry.document;
      // With --side output, tensors that have no role of their own count as a model's outputs.
      if (document.role == Role::kData && side == Role::kResponse) document.role = side;
      // The members of a user's message are mostly fields, whose order is that of their numbers.
      if (entry.was_message && !entry.keeps_order() && !is_text && !entry.is_users())
        sort_names(document.root);
      if (!access.keeps_ragged) report_ragged(document.root, own);
      report_unread(document.unread, own);
      visit(std::move(entry), own);
    });
  };
}

}  // namespace

Source identify(Input& input, const ReadOptions& options, Findings& findings) {
  Source source = {.format = options.from, .is_given_dtypes = options.states_dtypes()};
  Findings faults;
  bool is_yaml = false;
  faults.attempt([&] {
    const bool is_plain_folder =
        input.bytes().empty() && input.path != "-" && is_folder(input.path);
    is_yaml = !is_plain_folder && unwrap(input, options);
    if (is_plain_folder || input.mount) {
      refuse_foreign_folder(input.path);
      open_own_format(folder_schema(), {input, options, faults}, source);
      if (stands_for_dcp(input.path, options)) source.format.schema = find_schema("dcp");
      return;
    }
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
  if (faults.has(Rule::kSyntax) && !source.read) findings.report_ignored_cause();
  if (source.read)
    source.read = accounted(limiting_implied_values(std::move(source.read)), options.side,
                            !source.json.empty() || source.format.encoding == Encoding::kTxtpb);
  return source;
}

Document read_all(const Source& source, Access access, Findings& findings) {
  Document whole;
  List documents;
  if (!source.read) return whole;
  source.read(access, findings, [&](Entry entry, Findings&) {
    whole.role = entry.document.role;
    documents.items.resize(entry.index.value_or(0));
    documents.items.push_back(whole.adopt(std::move(entry.document), entry.prefix()));
    if (entry.schema != nullptr && entry.schema->states_no_dtypes && !entry.was_message &&
        !source.is_given_dtypes)
      update_nodes(documents.items.back(), [](Node& node) { node.is_bare = true; });
  });
  const bool is_single = !source.is_list && !documents.items.empty();
  whole.root = is_single ? std::move(documents.items[0]) : Node{std::move(documents)};
  return whole;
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
