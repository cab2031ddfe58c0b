#include "pipeline/json_source.h"

#include <algorithm>

#include "base/text.h"
#include "encoding/json/documents.h"
#include "encoding/json/writer.h"
#include "encoding/proto/draft.h"
#include "formats/common/keys.h"
#include "formats/common/stored.h"
#include "formats/table.h"
#include "pipeline/detect.h"
#include "pipeline/message_source.h"
#include "pipeline/models.h"
#include "pipeline/row_batches.h"
#include "pipeline/server_json.h"
#include "pipeline/wrong_file.h"

namespace tenvert {
namespace {

bool fits_a_schema(const JsonValue& value) { return detect_json_tensors(value) != nullptr; }

bool takes_any_json(const Schema& schema) { return &schema == &plain_schema(); }

const Schema& schema_or_plain(const JsonValue& value) {
  const Schema* const schema = detect_json_tensors(value);
  return schema != nullptr ? *schema : plain_schema();
}

bool has_payload(const JsonValue& value) {
  return std::ranges::any_of(all_schemas(), [&](const Schema* row) {
    return row->json && row->json->has_payload != nullptr && row->json->has_payload(value);
  });
}

// The rows as the text of one array.
Document lines_as_text(const JsonBatches& lines, Findings& findings) {
  return {{JsonText{json_text([&](JsonWriter& json) {
    json.array([&] {
      lines(findings, [&](std::span<const JsonValue> rows) {
        for (const JsonValue& row : rows) json.copy(row);
      });
    });
  })}}};
}

// JSON that is not ProtoJSON states no shape for a lone tensor.
Entry entry_of(const Schema& schema, Document document, const ReadOptions& options) {
  apply_stated_shape(document.root, options);
  // A file of steps holds both sides, and its reader says which it has read.
  if (schema.role != Role::kData && schema.steps() == nullptr) document.role = schema.role;
  return {std::move(document), &schema};
}

Entry read_value(const Schema& named, JsonTree& tree, const JsonValue& value,
                 const ReadContext& context, Access access) {
  // MLflow has its own way to read the bodies that other schemas claim.
  const bool is_body = named.role == Role::kRequest && named.states_no_dtypes &&
                       context.options.from.encoding != Encoding::kProtojson;
  const Schema* const invoked = is_body || context.options.from.schema == nullptr
                                    ? detect_invocation(value, context.options)
                                    : nullptr;
  const Schema& schema = invoked != nullptr ? *invoked : named;
  if (!takes_any_json(schema) && !schema.is_users() && value.find("error") != nullptr &&
      !fits_a_schema(value)) {
    refuse_error_reply(value);
  }
  const bool is_stated = context.options.from.encoding == Encoding::kProtojson;
  if (!schema.json ||
      (schema.json->is_protojson != nullptr && (is_stated || schema.json->is_protojson(value)))) {
    return read_decoded(
        schema, decode_json(tree, value, schema.message.value().type, context.findings), context);
  }

  const bool is_text =
      schema.rows() != nullptr && access.rows_as_text == Access::RowsAsText::kAlways;
  const auto& read = is_text ? schema.rows()->read_as_text : schema.json->read;
  if (context.options.server == nullptr)
    return entry_of(schema, read(tree, value, context), context.options);
  const ReadOptions options = options_for(schema, context.options);
  const ReadContext judged = {context.input, options, context.findings, context.payload};
  Entry entry =
      entry_of(schema, read(tree, parse_as_server(schema, tree, value, judged), judged), options);
  entry.payload_size = context.payload.view.size();
  return entry;
}

// Visits the values of a list with their indices, each in a tree that it may add to, until the
// visitor returns false.
using ValueVisitor = std::function<bool(size_t index, JsonTree&, const JsonValue&)>;
using ValueList = std::function<void(Findings&, const ValueVisitor&)>;

void visit_lines(const SharedBytes& text, Findings& findings, const ValueVisitor& visit) {
  const SeriesProgress progress(text.view.size());
  JsonDocuments documents(text.view);
  JsonTree tree(text);
  while (const auto entry = documents.next(tree, findings)) {
    if (!visit(entry->index, tree, entry->value)) return;
    tree.check_unread(findings);
    tree.clear();
    progress.report(entry->end);
  }
}

void visit_items(const std::shared_ptr<JsonTree>& whole, const JsonValue& array, Findings& findings,
                 const ValueVisitor& visit) {
  size_t index = 0;
  bool goes_on = true;
  findings.attempt([&] {
    items_in_batches(*whole, array)(findings, [&](std::span<const JsonValue> items) {
      JsonTree tree(whole->shared_text());
      for (const JsonValue& item : items) goes_on = goes_on && visit(index++, tree, item);
    });
  });
  if (goes_on) whole->check_unread(findings);
}

void visit_steps(const std::shared_ptr<JsonTree>& whole, const std::vector<JsonValue>& bodies,
                 Findings& findings, const ValueVisitor& visit) {
  for (size_t index = 0; index < bodies.size(); ++index) {
    JsonTree tree(whole->shared_text());
    if (!visit(index, tree, bodies[index])) return;
  }
  whole->check_unread(findings);
}

// Messages that are rows are read as one table, whichever encoding they are in.
void read_message_rows(const Schema& schema, const ValueList& values, Access access,
                       Findings& findings, const EntryVisitor& visit) {
  // These findings are kept apart, since only a fault in the JSON spoils the rows after it.
  Findings of_tables;
  RowBatches batches(schema, access, of_tables, visit);
  values(findings, [&](size_t index, JsonTree& tree, const JsonValue& value) {
    Findings own;
    std::optional<std::string> message;
    own.attempt([&] {
      const Decoded row = decode_json(tree, value, schema.message.value().type, own);
      message = emit_to_string(Draft(row.message, row.borrowed).binary(own));
    });
    findings.merge(own, item_path("", index));
    if (message && !findings.has_errors()) batches.push(*message);
    return true;
  });
  if (!findings.has_errors()) batches.flush();
  findings.merge(of_tables);
}

class JsonOpener {
 public:
  JsonOpener(const ReadContext& context, Source& source)
      : context_(context),
        source_(source),
        stated_(source.format.schema),
        text_(context.input.bytes()),
        tree_(std::make_shared<JsonTree>(context.input.content)) {}

  void open() {
    JsonDocuments documents(text_);
    Findings faults;
    const auto first = documents.next(*tree_, faults);
    const bool is_followed = first && first->index == 0 && has_payload(first->value);
    const bool has_several = !is_followed && documents.has_several();
    if (has_several && first && !source_.format.encoding && !starts_with_event(text_) &&
        format_of_path(context_.input.path).encoding == Encoding::kJson) {
      source_.second_value = text_.find_first_not_of(" \t\r\n", first->end);
    }
    const auto is_one_line = [&] {
      return first && !has_several && text_.substr(0, first->end).find('\n') == Bytes::npos;
    };
    const bool has_lines =
        has_several || source_.format.encoding == Encoding::kJsonl ||
        (format_of_path(context_.input.path).encoding == Encoding::kJsonl && is_one_line());
    if (source_.format.encoding != Encoding::kProtojson)
      source_.format.encoding = has_lines ? Encoding::kJsonl : Encoding::kJson;
    if (first) {
      const Schema* const rows = schema_of_rows(first->value, has_lines);
      const bool is_body = generate_role(first->value, context_.options).has_value();
      if (rows != nullptr && !is_body && (has_lines || is_one_line())) return open_rows(*rows);
      if (has_several || (has_lines && is_message_row(first->value)))
        return open_list(std::bind_front(visit_lines, context_.input.content));
      if (!is_followed) check_rest(first->value, documents, faults);
    }
    context_.findings.merge(faults);
    if (first)
      return open_value(first->value,
                        is_followed ? context_.input.content.slice(first->end) : SharedBytes());
    if (!faults.has_errors()) refuse(Rule::kEmptyInput, {}, "the stream holds no document");
  }

 private:
  bool is_message_row(const JsonValue& line) const {
    return (stated_ != nullptr ? *stated_ : schema_or_plain(line)).message_rows() != nullptr;
  }

  // Null if each line is a document.
  const Schema* schema_of_rows(const JsonValue& line, bool has_lines) const {
    if (stated_ == nullptr) return detect_json_row(line, has_lines);
    const bool is_row =
        has_lines && stated_->rows() != nullptr && line.find(stated_->rows()->key) == nullptr;
    return is_row ? stated_ : nullptr;
  }

  void check_rest(const JsonValue& value, JsonDocuments& documents, Findings& faults) const {
    const size_t end = documents.position();
    Findings of_rest;
    documents.next(*tree_, context_.options.server != nullptr ? of_rest : faults);
    if (of_rest.all().empty()) return;
    const ReadOptions options =
        options_for(stated_ != nullptr ? *stated_ : schema_or_plain(value), context_.options);
    judge_text_after(end, of_rest, {context_.input, options, faults});
  }

  void open_rows(const Schema& schema) {
    source_.format = {&schema, Encoding::kJsonl};
    const bool has_server = context_.options.server != nullptr;
    source_.read = [&schema, &input = context_.input,
                    options =
                        has_server ? options_for(schema, context_.options) : context_.options](
                       Access access, Findings& findings, const EntryVisitor& visit) {
      yield_entry(std::nullopt, findings, visit, [&](Findings& own) {
        JsonTree tree(input.content);
        const JsonBatches lines = lines_in_batches(input.bytes());
        const ReadContext context = {input, options, own};
        if (options.server != nullptr) parse_lines_as_server(schema, context);
        Entry entry = entry_of(schema,
                               access.rows_as_text == Access::RowsAsText::kAlways
                                   ? lines_as_text(lines, own)
                                   : schema.rows()->read(tree, lines, context),
                               options);
        entry.is_lines = true;
        return entry;
      });
    };
  }

  // A failed call may come before the first that succeeded.
  static const Schema& schema_of_list(const ValueList& values) {
    const Schema* schema = nullptr;
    Findings replies;
    Findings faults;
    values(faults, [&](size_t, JsonTree&, const JsonValue& value) {
      if (!is_failed_call(value)) schema = &schema_or_plain(value);
      if (schema == nullptr && !replies.has_errors())
        replies.attempt([&] { refuse_error_reply(value); });
      return schema == nullptr;
    });
    if (schema == nullptr) throw DataError((replies.has_errors() ? replies : faults).all().at(0));
    return *schema;
  }

  void open_list(const ValueList& values) {
    open_list(stated_ != nullptr ? *stated_ : schema_of_list(values), values);
  }

  void open_list(const Schema& schema, ValueList values) {
    source_.format.schema = &schema;
    if (schema.message_rows() != nullptr) {
      source_.read = [&schema, values = std::move(values)](Access access, Findings& findings,
                                                           const EntryVisitor& visit) {
        read_message_rows(schema, values, access, findings, visit);
      };
      return;
    }
    source_.is_list = true;
    source_.read = [&schema, &input = context_.input, values = std::move(values),
                    options = context_.options](Access access, Findings& findings,
                                                const EntryVisitor& visit) {
      values(findings, [&](size_t index, JsonTree& tree, const JsonValue& value) {
        yield_entry(index, findings, visit, [&](Findings& own) {
          return read_value(schema, tree, value, {input, options, own}, access);
        });
        return true;
      });
    };
  }

  void open_value(const JsonValue& value, SharedBytes payload) {
    if (const auto item = value.first_item(); item && item->is_object()) {
      const ValueList items = std::bind_front(visit_items, tree_, value);
      const bool is_list = stated_ != nullptr      ? !takes_any_json(*stated_)
                           : is_failed_call(*item) ? !takes_any_json(schema_of_list(items))
                                                   : fits_a_schema(*item);
      if (is_list) return open_list(items);
    }
    const Schema& schema = stated_ != nullptr ? *stated_ : detect(value);
    if (schema.model) {
      return open_model(schema, context_.input, source_,
                        [&schema, tree = tree_, value](Findings& findings) {
                          Model model = schema.model->read_json(*tree, value, findings);
                          tree->check_unread(findings);
                          return model;
                        });
    }
    source_.format.schema = &schema;
    if (const StepsCodec* const steps = schema.steps()) {
      auto bodies = steps->open(*tree_, value, context_);
      source_.is_split = !bodies.empty();
      if (source_.is_split)
        return open_list(schema, std::bind_front(visit_steps, tree_, std::move(bodies)));
    }
    source_.read = [&schema, &input = context_.input, tree = tree_, value,
                    payload = std::move(payload), options = context_.options](
                       Access access, Findings& findings, const EntryVisitor& visit) {
      yield_entry(std::nullopt, findings, visit, [&](Findings& own) {
        std::optional<Entry> entry;
        own.attempt([&] {
          entry = read_value(schema, *tree, value, {input, options, own, payload}, access);
        });
        tree->check_unread(own);
        return entry;
      });
    };
  }

  const Schema& detect(const JsonValue& value) const {
    if (const Schema* const invoked = detect_invocation(value, context_.options)) return *invoked;
    const Schema* const detected = detect_json(value);
    const Schema* const row = detected != nullptr ? detected : &plain_schema();
    if (context_.options.server != nullptr) {
      if (const Schema* const taken = schema_for_server(value, detected, context_.options))
        return *taken;
    }
    if (detected != nullptr) return *row;
    refuse_error_reply(value);
    if (value.members().empty()) return *row;
    constexpr size_t kLongestInstance = size_t{16} << 20;
    const bool is_one_line =
        text_.size() < kLongestInstance && trim(text_).find('\n') == Bytes::npos;
    const auto explained = explain_object(value);
    source_.fits_no_schema = explained.value_or(unknown_object(value, is_one_line));
    source_.is_other_json = !explained;
    return *row;
  }

  const ReadContext& context_;
  Source& source_;
  const Schema* stated_;
  const Bytes text_;
  const std::shared_ptr<JsonTree> tree_;
};

}  // namespace

void open_json(const ReadContext& context, Source& source) { JsonOpener(context, source).open(); }

}  // namespace tenvert
