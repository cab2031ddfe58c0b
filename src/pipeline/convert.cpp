#include "pipeline/convert.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/failure.h"
#include "base/spool.h"
#include "base/text.h"
#include "formats/common/rounding.h"
#include "formats/schema.h"
#include "formats/table.h"
#include "ops/merge.h"
#include "pipeline/assignments.h"
#include "pipeline/examples.h"
#include "pipeline/for_server.h"
#include "pipeline/hint_check.h"
#include "servers/rules.h"

namespace tenvert {
namespace {

// The schema that the input's values are first made for.
const Schema& row_schema(const Conversion& plan) {
  if (plan.examples) return example_schema();
  return plan.target.logged_call != nullptr ? *plan.target.logged_call->request
                                            : *plan.target.format.schema;
}

void pack_as_examples(Entry& entry, const std::string& name, Findings& findings) {
  Document& document = entry.document;
  Node rows = entry.is_one_row ? as_one_row(std::move(document.root)) : std::move(document.root);
  Tensor examples =
      serialize_examples({std::move(rows), std::exchange(document.name, "")}, findings);
  document.root = {Struct{{name, {std::move(examples)}}}};
  entry.was_message = entry.is_one_row = false;
}

bool is_unnamed_call(const Operand& operand) {
  const Schema* const schema = operand.source->format.schema;
  return !operand.name && (schema->role != Role::kData || schema->message_rows() != nullptr);
}

class Converter {
 public:
  Converter(std::span<const Operand> operands, Conversion& plan, Findings& findings)
      : operands_(operands),
        plan_(plan),
        schema_(*plan.target.format.schema),
        assignments_(plan.assignments, plan.target.format),
        hints_(plan.reading),
        findings_(findings) {}

  Emitter run() {
    // A join takes the tensors of all the documents.
    const bool is_alone = operands_.size() == 1 && !operands_[0].name &&
                          !(plan_.edits.join && operands_[0].source->is_list);
    const bool is_list = is_alone ? operands_[0].source->is_list
                                  : holds_several_calls(plan_.target.format) && !plan_.edits.join &&
                                        std::ranges::all_of(operands_, is_unnamed_call);
    if (is_list) {
      plan_.target.may_write_columns = false;
      convert_list();
    } else if (auto entry = is_alone ? read_single(operands_[0]) : read_merged();
               entry && inputs_pass()) {
      hints_.observe(entry->document);
      hints_.reject_unused();
      observe(*entry);
      plan_.selection.require_matches();
      if (select(*entry)) single_ = std::move(entry);
    }
    if (!inputs_pass()) return {};
    Emitter emit = writer_ ? finish_list() : convert_single();
    if (plan_.checks.server != nullptr && emit && !findings_.has_errors())
      emit = checked_for_server(plan_.checks, emit, plan_.target.format, findings_);
    if (!findings_.passes(plan_.strict)) return {};
    plan_.checks.values.require_matches();
    plan_.edits.casts.require_matches();
    return emit;
  }

 private:
  bool inputs_pass() const {
    return std::ranges::all_of(
        operands_, [&](const Operand& operand) { return operand.findings->passes(plan_.strict); });
  }

  bool writes_rows() const {
    return row_schema(plan_).capacity.layout == Layout::kRows &&
           (schema_.role != Role::kData || holds_several_calls(plan_.target.format));
  }

  bool rounds_fractions(const Entry& entry) const {
    return row_schema(plan_).rounds_fractions && !plan_.reading.dtype &&
           plan_.edits.casts.empty() && entry.schema != nullptr && entry.schema->states_no_dtypes &&
           !entry.was_message;
  }

  void read(const Operand& operand, const std::function<void(Entry)>& take) {
    operand.source->read(plan_.reading, *operand.findings, [&](Entry entry, Findings& own) {
      if (own.has_errors()) return;
      Document& document = entry.document;
      const auto* const rows = document.root.get<JsonText>();
      if (rows != nullptr && rows->why_no_tensor) throw Refusal(*rows->why_no_tensor);
      if (rounds_fractions(entry)) {
        round_to_features(document.root, document.name, own);
        if (plan_.checks.expected) take_feature_dtypes(document, *plan_.checks.expected);
      }
      take(std::move(entry));
    });
  }

  std::optional<Entry> read_single(const Operand& operand) {
    std::optional<Entry> only;
    read(operand, [&](Entry entry) { only = std::move(entry); });
    return only;
  }

  std::optional<Entry> read_merged() {
    std::vector<Part> parts;
    for (const Operand& operand : operands_) {
      std::vector<Document> documents;
      read(operand, [&](Entry entry) {
        Node& root = entry.document.root;
        if (entry.is_one_row && writes_rows()) root = as_one_row(std::move(root));
        documents.push_back(std::move(entry.document));
      });
      parts.push_back({operand.name, operand.stem,
                       documents.size() == 1 ? std::move(documents[0])
                                             : as_one_list(std::move(documents), findings_)});
    }
    if (!inputs_pass()) return std::nullopt;
    if (plan_.edits.join) return Entry{side_by_side(std::move(parts), findings_)};
    if (plan_.folder != nullptr)
      return Entry{merge(std::move(parts), Layout::kNamed, Role::kData, findings_)};
    return Entry{merge(std::move(parts), schema_.capacity.layout, schema_.role, findings_)};
  }

  void observe(const Entry& entry) {
    plan_.selection.observe(entry.document.root, joined_path(entry.prefix(), entry.document.name));
    if (const Node* const parameters = entry.document.tensor_parameters()) {
      plan_.selection.observe(*parameters, member_path(entry.prefix(), "parameters"));
    }
  }

  // Several inputs make one list.
  Entry numbered(Entry entry, size_t& count) const {
    if (operands_.size() > 1) entry.index = count++;
    return entry;
  }

  void convert_list() {
    const bool selects = !plan_.selection.is_everything();
    size_t count = 0;
    if (selects) {
      Findings faults;
      for (const Operand& operand : operands_) {
        operand.source->read(plan_.reading, faults, [&](Entry entry, Findings&) {
          observe(numbered(std::move(entry), count));
        });
      }
      if (!faults.has_errors()) plan_.selection.require_matches();
    }
    count = 0;
    for (const Operand& operand : operands_) {
      read(operand, [&](Entry entry) {
        entry = numbered(std::move(entry), count);
        hints_.observe(entry.document);
        if (!select(entry)) return;
        // If only one document is picked, the output is no list.
        if (selects && !writer_ && !single_) {
          single_ = std::move(entry);
          return;
        }
        if (!writer_) writer_ = Writer::make(plan_.target, true);
        if (single_) add_to_list(*std::exchange(single_, std::nullopt));
        add_to_list(std::move(entry));
      });
    }
    if (inputs_pass()) hints_.reject_unused();
  }

  // Returns whether anything is left of the entry.
  bool select(Entry& entry) {
    if (plan_.selection.is_everything()) return true;
    std::vector<std::string> dropped;
    const bool names_by_path = schema_.capacity.layout == Layout::kNamed || plan_.folder != nullptr;
    if (!keep_selected(entry.document, plan_.selection, entry.prefix(),
                       names_by_path ? Gaps::kKept : Gaps::kClosed, dropped))
      return false;
    if (!dropped.empty() && schema_.role != Role::kData) {
      findings_.warn(Rule::kLossy, {entry.prefix()}, "--select leaves out " + first_few(dropped),
                     "to keep them, add --select parameters");
    }
    return true;
  }

  // So that the server runs the signature that the request was checked against.
  void name_signature(Document& document) const {
    const Expectation* const expected = plan_.checks.expectation();
    const Schema& schema = schema_.document_schema();
    if (!plan_.checks.names_signature || schema.role != Role::kRequest ||
        plan_.target.format.encoding == Encoding::kJsonl ||
        !schema.capacity.fields.contains(Meaning::kSignatureName))
      return;
    const Signature* const signature = expected->for_document(document);
    if (signature != nullptr &&
        signature->name !=
            document.field(Meaning::kSignatureName).value_or(std::string(kDefaultSignature))) {
      document.set_field(Meaning::kSignatureName, "signature_name", signature->name);
    }
  }

  // Returns whether the entry can be written.
  bool prepare(Entry& entry, Findings& findings) const {
    Document& document = entry.document;
    const bool selects = !plan_.selection.is_everything();
    if (selects || !plan_.edits.empty() || plan_.examples || !assignments_.fit_slots())
      entry.message.reset();
    report_unreadable(document.root, findings);
    plan_.edits.apply(document, findings);
    // Parameters are edited only where they have been asked for.
    if (Node* const parameters = selects ? document.tensor_parameters() : nullptr) {
      plan_.edits.apply(*parameters, "parameters", findings);
    }
    plan_.checks.values.check(entry, operands_.size() == 1 ? operands_[0].source->json : "",
                              findings);
    if (plan_.examples && !findings.has_errors())
      pack_as_examples(entry, *plan_.examples, findings);
    name_signature(document);
    assignments_.apply(document, findings);
    if (findings.has_errors()) return false;
    // Tensors from a file of data become what the output is.
    if (document.role == Role::kData) document.role = schema_.role;
    if (plan_.checks.server != nullptr)
      address_to_server(plan_.checks, document, plan_.target, findings);
    plan_.checks.check_tensors(entry, schema_, findings);
    return !findings.has_errors();
  }

  void add_to_list(Entry entry) {
    const std::string prefix = entry.prefix();
    Findings own;
    own.attempt([&] {
      if (!prepare(entry, own)) return;
      plan_.checks.check_item_size(entry, plan_.target.format, own);
      if (plan_.folder != nullptr) return plan_.folder->add(std::move(entry), plan_.target, own);
      writer_->add(std::move(entry), own);
    });
    findings_.merge(own, prefix);
  }

  Emitter finish_list() {
    if (findings_.has_errors()) return {};
    return plan_.folder != nullptr ? emitter_of({}) : writer_->finish(findings_);
  }

  Emitter convert_single() {
    if (!single_) refuse(Rule::kEmptyInput, {}, "there is no document to convert");
    Entry& entry = *single_;
    entry.index.reset();
    if (!plan_.selection.is_everything()) unwrap_lone_tensor(entry.document);
    if (!prepare(entry, findings_)) return {};
    if (plan_.folder != nullptr) {
      plan_.folder->add(std::move(entry), plan_.target, findings_);
      return emitter_of({});
    }
    const Entry measured = plan_.checks.max_size ? entry : Entry();
    Emitter emit = encode(std::move(entry), plan_.target, findings_);
    if (plan_.checks.max_size && !findings_.has_errors()) {
      plan_.checks.check_size(measured, plan_.target.format, emitted_size(emit), findings_);
    }
    return emit;
  }

  const std::span<const Operand> operands_;
  Conversion& plan_;
  const Schema& schema_;
  const Assignments assignments_;
  HintCheck hints_;
  Findings& findings_;
  std::optional<Entry> single_;
  std::unique_ptr<Writer> writer_;
};

// How JSON that states no layout is read depends on where it is going.
void choose_reading(Conversion& plan, bool schema_was_named) {
  const Schema& schema = row_schema(plan);
  const Layout layout = schema.capacity.layout;
  ReadOptions& options = plan.reading;
  if (schema.message && (layout == Layout::kTree || layout == Layout::kArguments)) {
    // Paths and axes mean what inspect shows, which is columns.
    const bool keeps_places = plan.selection.is_everything() && !plan.edits.changes_shapes();
    options.irregulars = {Irregulars::Raggedness::kList, schema_was_named && keeps_places};
  }
  if (schema.takes_ragged_rows) options.irregulars = {Irregulars::Raggedness::kColumn};
  options.as_rows = layout == Layout::kRows;
  // Numbers that are about to be cast or packed are not yet what the model takes.
  options.expected =
      plan.edits.changes_dtypes() || plan.examples ? nullptr : plan.checks.expectation();
}

void keep_json_if_unused(Conversion& plan) {
  const Schema& schema = *plan.target.format.schema;
  const bool needs_tensors = !plan.selection.is_everything() || !plan.edits.empty() ||
                             plan.examples || plan.checks.expected || !plan.checks.values.empty() ||
                             plan.reading.dtype || plan.reading.shape;
  if (needs_tensors || schema.rows() == nullptr) return;
  const Server* const server = plan.checks.server;
  const bool takes_any_json =
      !schema.same_json_as.empty() || (server != nullptr && server->passes_rows_on() &&
                                       plan.target.format.encoding == Encoding::kJson);
  plan.reading.keep_json = takes_any_json ? KeepJson::kAlways : KeepJson::kIfFromMessage;
}

}  // namespace

Emitter convert(std::span<const Operand> operands, Conversion plan, Findings& findings) {
  const Schema* const first = operands[0].source->format.schema;
  const bool alike = std::ranges::all_of(
      operands, [&](const Operand& operand) { return operand.source->format.schema == first; });
  if (plan.checks.server != nullptr) {
    const bool is_as_given = alike && !operands[0].name;
    choose_server_schema(*plan.checks.server, plan.target,
                         is_as_given ? operands[0].source->format : Format());
  }
  const bool schema_was_named = plan.target.format.schema != nullptr;
  plan.target.format = complete_schema(plan.target.format, alike ? first : nullptr);
  choose_reading(plan, schema_was_named);
  if (operands.size() == 1 && !operands[0].name) keep_json_if_unused(plan);
  Adaptation& how = plan.target.adaptation;
  how.expected = plan.checks.expectation();
  how.selected = plan.selection.picks();
  if (is_utf8(operands[0].stem)) how.default_name = operands[0].stem;

  Emitter emit;
  findings.attempt([&] { emit = Converter(operands, plan, findings).run(); });
  return emit;
}

}  // namespace tenvert
