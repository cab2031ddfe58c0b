#include "pipeline/convert.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/spool.h"
#include "base/text.h"
#include "formats/table.h"
#include "ops/edit/join_gaps.h"
#include "ops/merge.h"
#include "ops/quantized/dequantize.h"
#include "pipeline/batch_writer.h"
#include "pipeline/coverage.h"
#include "pipeline/for_server.h"
#include "pipeline/prepare.h"
#include "pipeline/shard_output.h"
#include "pipeline/siblings.h"
#include "pipeline/stand_ins.h"
#include "pipeline/stated_type_check.h"

namespace tenvert {
namespace {

bool is_unnamed_call(const Operand& operand) {
  const Schema* const schema = operand.source->format.schema;
  return !operand.name && (schema->role != Role::kData || schema->message_rows() != nullptr);
}

bool holds_float64(const Node& tree) {
  return any_terminal(tree, {}, [](const Node& node, const Path&) {
    return node.values() != nullptr && node.values()->dtype() == DType::kFloat64;
  });
}

// Takes the inputs through one of three routes: a lone document, several inputs merged into one, or
// a list whose documents are converted one at a time.
class ConversionRun {
 public:
  ConversionRun(std::span<const Operand> operands, ConversionPlan& plan, Findings& findings)
      : operands_(operands),
        plan_(plan),
        schema_(*plan.target.format.schema),
        assignments_(plan.assignments, plan.target.format),
        hints_(plan.reading),
        findings_(findings) {}

  Emitter run() {
    // A join takes the tensors of all the documents, and so do shards.
    const bool takes_all = plan_.edits.joins() || plan_.max_shard_size;
    const bool is_alone =
        operands_.size() == 1 && !operands_[0].name && !(takes_all && operands_[0].source->is_list);
    const bool takes_calls = holds_several_calls(plan_.target.format) || plan_.batching;
    const bool is_list = is_alone ? operands_[0].source->is_list
                                  : takes_calls && !plan_.edits.joins() &&
                                        std::ranges::all_of(operands_, is_unnamed_call);
    if (is_list || plan_.batching) plan_.target.may_write_columns = false;
    if (plan_.batching) batches_ = make_batch_writer(plan_);
    if (is_list) {
      convert_list();
    } else if (auto entry = is_alone ? read_single(operands_[0]) : read_merged();
               entry && inputs_pass()) {
      hints_.observe(entry->document);
      hints_.reject_unused();
      apply_scales(*entry, findings_);
      require_quantized();
      observe(*entry);
      plan_.selection.require_matches();
      join_gaps_.require_none(entry->document, plan_.selection, plan_.edits);
      if (select(*entry)) single_ = std::move(entry);
    }
    if (!inputs_pass()) return {};
    Emitter emit = writer_ ? finish_list() : convert_single();
    if (plan_.checks.server != nullptr && !plan_.batching && emit && !findings_.has_errors())
      emit = checked_for_server(plan_.checks, emit, plan_.target.format, findings_);
    if (!findings_.has_errors()) plan_.edits.renames.warn_of_unmatched(findings_);
    if (plan_.folder != nullptr && !findings_.has_errors())
      plan_.folder->warn_of_stale_files(plan_.target.format, findings_);
    if (!findings_.passes(plan_.strict)) return {};
    plan_.checks.values.require_matches();
    plan_.edits.require_matches();
    return emit;
  }

 private:
  bool inputs_pass() const {
    return std::ranges::all_of(
        operands_, [&](const Operand& operand) { return operand.findings->passes(plan_.strict); });
  }

  bool writes_rows() const {
    return plan_.row_schema().capabilities.layout == Layout::kRows &&
           (schema_.role != Role::kData || holds_several_calls(plan_.target.format));
  }

  // An Example has no null, so there an absent feature says the same.
  void warn_of_nulls(const Document& document, Findings& findings) const {
    if (document.null_members.empty() || !plan_.selection.is_everything() ||
        plan_.row_schema().rounds_fractions)
      return;
    const std::vector<std::string> paths(document.null_members.begin(),
                                         document.null_members.end());
    findings.warn(Rule::kLossy, {},
                  "null counts as absent, so the output leaves out " + first_few(paths),
                  "give each a value, or remove it from the input");
  }

  void read(const Operand& operand, const std::function<void(Entry)>& take) {
    operand.source->read(plan_.access, *operand.findings, [&](Entry entry, Findings& own) {
      if (own.has_errors()) return;
      Document& document = entry.document;
      const auto* const rows = document.root.get<JsonText>();
      if (rows != nullptr && rows->why_no_tensor) throw DataError(*rows->why_no_tensor);
      if (plan_.checks.server != nullptr) require_decoded(document.root);
      report_unwritten(document.unread, own);
      warn_of_nulls(document, own);
      // Unknown fields survive only in the very message that was read.
      for (const Unread& part : document.unread) {
        if (part.kind == Unread::Kind::kUnknownFields) document.add_dropped_field(part.path);
      }

      entry.has_bare_numbers =
          entry.schema != nullptr && entry.schema->states_no_dtypes && !entry.was_message;
      if (plan_.edits.joins()) {
        const auto file = static_cast<size_t>(&operand - operands_.data());
        plan_.edits.join_order.add_operand(document, file, entry.keeps_order());
        note_joined_input(operand, document.payload());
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
    bool has_bare_numbers = false;
    bool states_float64 = false;
    for (const Operand& operand : operands_) {
      std::vector<Document> documents;
      // Bodies have the same keys, so those that carry several go under their stems.
      std::optional<std::string> name = operand.name;
      read(operand, [&](Entry entry) {
        if (!plan_.edits.joins() && carry_siblings(entry.document, plan_) && !schema_.is_users())
          name = name.value_or(operand.stem);
        if (!plan_.edits.joins() && !name && entry.is_users()) make_room(entry.document.root);
        has_bare_numbers = has_bare_numbers || entry.has_bare_numbers;
        states_float64 =
            states_float64 || (!entry.has_bare_numbers && holds_float64(entry.document.root));
        Node& root = entry.document.root;
        // --shape is checked against the tensors as they are read.
        if (auto* const lone = root.get<Tensor>();
            lone != nullptr && !entry.is_one_row && !plan_.reading.shape && !plan_.dequantizes)
          plan_.edits.edit_ahead(*lone);
        if (entry.is_one_row && writes_rows()) root = as_one_row(std::move(root));
        documents.push_back(std::move(entry.document));
      });
      parts.push_back({name, operand.stem,
                       documents.size() == 1 ? std::move(documents[0])
                                             : as_one_list(std::move(documents), findings_)});
    }
    if (!inputs_pass()) return std::nullopt;
    const bool is_folder = plan_.folder != nullptr;
    return Entry{.document = plan_.edits.joins()
                                 ? side_by_side(std::move(parts), findings_)
                                 : merge(std::move(parts),
                                         is_folder ? Layout::kNamed : schema_.capabilities.layout,
                                         is_folder ? Role::kData : schema_.role, findings_),
                 .has_bare_numbers = has_bare_numbers && !states_float64};
  }

  // PATH=FILE fills a field that the message leaves out.
  void make_room(Node& message) const {
    for (const Operand& operand : operands_) {
      if (operand.name) drop_unset_at(message, *operand.name);
    }
  }

  void note_joined_input(const Operand& operand, const Node& tree) {
    const Path path = operand.name.value_or("");
    if (!tree.is<Struct>() || operand.source->is_list) {
      join_gaps_.add_nameless_input(operand.name.value_or(operand.stem), path);
    } else if (operand.source->format.schema == &folder_schema()) {
      for (const Member& file : *tree.get<Struct>())
        join_gaps_.add_input(file.node, member_path(path, file.name), file.name);
    } else if (operands_.size() > 1) {
      join_gaps_.add_input(tree, path, operand.stem);
    }
  }

  void apply_scales(Entry& entry, Findings& findings) {
    if (!plan_.dequantizes || !dequantize(entry.document, findings)) return;
    has_quantized_ = true;
    entry.message.reset();
  }

  void require_quantized() const {
    if (plan_.dequantizes && !has_quantized_) refuse_nothing_to_dequantize();
  }

  void observe(const Entry& entry) {
    plan_.selection.observe(entry.document.root,
                            joined_path(entry.prefix(), entry.document.root_path()));
    plan_.selection.observe({entry.document.siblings}, entry.prefix());
    if (const Node* const parameters = entry.document.tensor_parameters()) {
      plan_.selection.observe(*parameters, member_path(entry.prefix(), "parameters"));
    }
  }

  // The documents of several inputs are numbered as one list.
  Entry numbered(Entry entry, size_t& count) const {
    if (operands_.size() > 1) entry.index = count++;
    return entry;
  }

  // A selection must see every path before it picks, so with one the inputs are read twice.
  void convert_list() {
    const bool selects = !plan_.selection.is_everything();
    size_t count = 0;
    if (selects) {
      Findings faults;
      for (const Operand& operand : operands_) {
        operand.source->read(plan_.access, faults, [&](Entry entry, Findings&) {
          apply_scales(entry, faults);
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
        apply_scales(entry, findings_);
        if (!select(entry)) return;
        // If only one document is picked, the output is no list.
        if (selects && !writer_ && !single_) {
          single_ = std::move(entry);
          return;
        }
        if (!writer_)
          writer_ = batches_ ? std::move(batches_) : ListWriter::make(plan_.target, true);
        if (single_) add_to_list(*std::exchange(single_, std::nullopt));
        add_to_list(std::move(entry));
      });
    }
    if (!inputs_pass()) return;
    hints_.reject_unused();
    require_quantized();
  }

  bool stays_a_message(const Entry& entry) const {
    return entry.is_users() && schema_.is_users() && plan_.folder == nullptr;
  }

  // Returns whether anything is left of the entry.
  bool select(Entry& entry) {
    if (plan_.selection.is_everything()) return true;
    (stays_a_message(entry) ? select_extras : select_siblings)(entry.document, plan_.selection,
                                                               entry.prefix());
    plan_.edits.join_order.note_picks(entry.document.root, entry.document.root_path(),
                                      plan_.selection);
    // A message that --exclude empties, but does not name, keeps its place.
    const bool keeps_places = entry.is_users() && !plan_.edits.joins();
    if (keeps_places)
      mark_emptied_items(entry.document.root,
                         joined_path(entry.prefix(), entry.document.root_path()), plan_.selection);
    std::vector<std::string> dropped;
    const bool names_by_path =
        schema_.capabilities.layout == Layout::kNamed || plan_.folder != nullptr;
    if (!keep_selected(entry.document, plan_.selection, entry.prefix(),
                       names_by_path ? Gaps::kKept : Gaps::kClosed, dropped))
      return keeps_places && entry.index && entry.document.root.is<Struct>() &&
             plan_.selection.keeps(entry.prefix());
    if (!dropped.empty() && schema_.role != Role::kData) {
      findings_.warn(Rule::kLossy, {entry.prefix()}, "--select leaves out " + first_few(dropped),
                     Hint("to keep them, add {}", Option{Flag::kSelect, "parameters"}));
    }
    return true;
  }

  // Offsets point into one file's text only if there is one input.
  Bytes json() const { return operands_.size() == 1 ? operands_[0].source->json : ""; }

  void add_to_list(Entry entry) {
    const Path prefix = entry.prefix();
    Findings own;
    own.attempt([&] {
      if (!prepare(entry, plan_, assignments_, json(), own)) return;
      if (!plan_.batching) plan_.checks.check_item_size(entry, plan_.target.format, own);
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
    if (!plan_.selection.is_everything() && !stays_a_message(entry))
      unwrap_lone_tensor(entry.document);
    if (!prepare(entry, plan_, assignments_, json(), findings_)) return {};
    if (batches_) {
      batches_->add(std::move(entry), findings_);
      return findings_.has_errors() ? Emitter() : batches_->finish(findings_);
    }
    if (plan_.max_shard_size) {
      add_shards(std::move(entry.document), plan_.target, *plan_.max_shard_size, *plan_.folder,
                 findings_);
      return emitter_of({});
    }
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
  ConversionPlan& plan_;
  const Schema& schema_;
  const Assignments assignments_;
  StatedTypeCheck hints_;
  Findings& findings_;
  bool has_quantized_ = false;
  JoinGaps join_gaps_;
  std::optional<Entry> single_;
  std::unique_ptr<ListWriter> batches_;  // becomes `writer_` if the input is a list
  std::unique_ptr<ListWriter> writer_;
};

}  // namespace

Emitter convert(std::span<const Operand> operands, ConversionPlan& plan, Findings& findings) {
  complete_plan(plan, operands);
  Emitter emit;
  findings.attempt([&] { emit = ConversionRun(operands, plan, findings).run(); });
  return emit;
}

}  // namespace tenvert
