#include "pipeline/batch_writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "base/limits.h"
#include "base/parallel.h"
#include "base/spool.h"
#include "base/text.h"
#include "base/usage_error.h"
#include "formats/table.h"
#include "ops/message_cutter.h"
#include "ops/row_cutter.h"
#include "pipeline/batch_limits.h"
#include "pipeline/detect.h"
#include "pipeline/for_server.h"
#include "pipeline/read_back.h"
#include "pipeline/siblings.h"
#include "servers/request.h"

namespace tenvert {
namespace {

void require_room_for_batches(const ConversionPlan& plan) {
  const Format format = plan.target.format;
  const Hint files("write a file for each batch with {}", Option{Flag::kOutput, "DIR/"});
  const bool is_plain = format.schema == &plain_schema();
  const bool lists_documents =
      format.schema->has(Encoding::kJsonl) && format.schema->message_rows() == nullptr;
  // An array of plain arrays would be one tensor, and no server takes an array of requests.
  const bool is_array = format.encoding == Encoding::kJson && lists_documents && !is_plain &&
                        plan.checks.server == nullptr;
  if (holds_batches(format) || is_array || format.schema->steps() != nullptr) return;
  const Format list = {is_plain ? nullptr : format.schema,
                       is_sent_by_grpc(format) ? Encoding::kDelimited : Encoding::kJsonl};
  const Hint lists = lists_documents
                         ? Hint("or a list of them with {}", Option{Flag::kTo, name_of(list)})
                         : Hint();
  throw UsageError(fmt::format("{} holds one {}, and --batch-size makes several", name_of(format),
                               format.schema->role == Role::kRequest ? "request" : "document"),
                   files.then(lists, ", "));
}

class BatchWriter : public ListWriter {
 public:
  explicit BatchWriter(const ConversionPlan& plan)
      : plan_(plan),
        batching_(plan.batching.value()),
        checks_(plan.checks),
        alone_(plan.target),
        limit_(checks_.max_size) {
    Format& format = alone_.format;
    if (!batching_.take) {
      require_room_for_batches(plan);
      list_ = ListWriter::make(plan.target, true);
    }
    if (list_ && format.encoding == Encoding::kJsonl) {
      format.encoding = Encoding::kJson;
      alone_.options.pretty = false;
    }
    // A server's limit is on the message, without its frame.
    if (list_ && is_framed(format.encoding.value()) && !limit_) format.encoding = Encoding::kPb;
    if (checks_.server != nullptr && !limit_)
      limit_ = default_size_limit(*checks_.server, *format.schema, is_sent_by_grpc(format));
  }

  void add(Entry entry, Findings& findings) override {
    Document& document = entry.document;
    if (std::exchange(entry.is_one_row, false))
      document.root = as_one_row(std::move(document.root));
    constexpr ModelBatch kAnyBatch = {SIZE_MAX, false};
    const ModelBatch model =
        checks_.expected ? model_batch(*checks_.expected, document).value_or(kAnyBatch) : kAnyBatch;
    if (!batching_.rows && model.rows == kAnyBatch.rows && !limit_) {
      throw UsageError("--batch-size auto needs a limit, and none is known",
                       Hint("give a number of rows, {}, a {} that has a limit, or a {} whose batch "
                            "has one",
                            Flag::kMaxSize, Flag::kServer, Flag::kSignature));
    }
    empty_rows_.spend_on(document.root, document.name);
    if (entry.is_users())
      return add_parts(MessageCutter(std::exchange(document, {})), entry, model, findings);
    // On their way into a user's message, scalars are its fields, such as the model's name.
    const auto scalars = alone_.format.schema->is_users() ? RowCutter::Scalars::kRepeated
                                                          : RowCutter::Scalars::kRefused;
    add_parts(RowCutter(std::exchange(document, {}), scalars), entry, model, findings);
  }

  template <class Cutter>
  void add_parts(const Cutter& cutter, const Entry& entry, ModelBatch model, Findings& findings) {
    const auto [model_rows, is_fixed] = model;
    const size_t most = batching_.rows.value_or(model_rows);
    if (is_fixed && most == model_rows) require_whole_batches(cutter.rows(), most);

    const SeriesProgress progress(cutter.rows());
    for (size_t first = 0, count = 0; first < cutter.rows(); first += count) {
      const auto part = [&](size_t rows) {
        Entry some = entry;
        some.document = cutter.cut(first, rows);
        return some;
      };
      count = std::min(most, cutter.rows() - first);
      if (limit_ && !batching_.rows && !is_fixed) {
        const auto size_of = [&](size_t rows) { return trial_size(part(rows)); };
        count = guess_ = std::max<size_t>(most_rows_within(*limit_, count, guess_, size_of), 1);
      }
      Findings own;
      own.attempt([&] { write(part(count), count, own); });
      report(own, count < cutter.rows() ? which_rows(first, count) : "", findings);
      if (own.has_errors()) return;
      progress.report(first + count);
    }
  }

  Emitter finish(Findings& findings) override {
    if (!list_) return emitter_of({});
    // Lines of plain JSON are detected as rows.
    if (alone_.format.schema == &plain_schema()) warn_of_ambiguity(plan_.target.format, findings);
    return list_->finish(findings);
  }

 private:
  static void require_whole_batches(size_t rows, size_t batch) {
    if (rows % batch == 0) return;
    const size_t whole = rows - rows % batch;
    refuse(Rule::kShapeMismatch, {},
           fmt::format("the model takes exactly {}, so the last {} of {} would be left over",
                       counted(batch, "row"), with_commas(rows % batch), with_commas(rows)),
           Hint("pad the rows to {}", with_commas(whole + batch))
               .then(whole == 0 ? Hint()
                                : Hint("or leave those out with {}",
                                       Option{Flag::kSlice, fmt::format(":{}", whole)}),
                     ", "));
  }

  static std::string which_rows(size_t first, size_t count) {
    return count == 1 ? fmt::format(" (in the batch of row {})", first)
                      : fmt::format(" (in the batch of rows {} to {})", first, first + count - 1);
  }

  // A part as it is sent. It may be encoded several times, so it gets a budget of its own.
  Emitter encode_alone(Entry part, Findings& findings) const {
    Target target = alone_;
    target.adaptation.empty_rows = std::make_shared<EmptyRowBudget>();
    return encode(std::move(part), target, findings);
  }

  // Triton also checks each input against the size limit, as a tensor and not as JSON.
  size_t largest_input(const Document& document) const {
    size_t largest = 0;
    if (checks_.max_size || !checks_.server->refuses(Topic::kLargeInput)) return largest;
    for_each_terminal(document.root, {}, [&](const Node& node, const Path&) {
      if (node.is<Tensor>()) largest = std::max(largest, node.get<Tensor>()->nbytes());
    });
    return largest;
  }

  // A part with a fault counts as too large, so the search ends at the row that has the fault.
  size_t trial_size(Entry part) const {
    carry_siblings(part.document, plan_);
    part.index = 1;  // only a first document is read back
    size_t size = largest_input(part.document);
    Findings faults;
    faults.attempt([&] {
      const Emitter emit = encode_alone(std::move(part), faults);
      if (!faults.has_errors()) size = std::max(size, emitted_size(emit));
    });
    return !faults.has_errors() ? size : std::max(*limit_, kMaxProtoBytes) * 2;
  }

  void require_within_limit(size_t size, size_t rows) const {
    if (!limit_ || size <= *limit_) return;
    const std::string whose =
        checks_.max_size ? "the" : fmt::format("{}'s default", checks_.server->title);
    refuse(Rule::kTooLarge, {},
           fmt::format("a request of {} takes {}, and {} limit is {}",
                       rows == 1 ? "one row alone" : counted(rows, "row"), exact_size(size), whose,
                       exact_size(*limit_)),
           rows > 1 && batching_.rows
               ? Hint("{} takes as many rows as fit", Option{Flag::kBatchSize, "auto"})
               : Hint("no smaller batch is possible; use a narrower dtype or a binary encoding, or "
                      "give another limit with {}",
                      Flag::kMaxSize));
  }

  void write(Entry part, size_t rows, Findings& findings) {
    part.index = list_ ? std::optional(count_) : std::nullopt;
    checks_.check_tensors(part, plan_.target.format, findings);
    carry_siblings(part.document, plan_);
    if (findings.has_errors()) return;
    Emitter emit;
    if (!list_ || limit_ || checks_.server != nullptr) emit = encode_alone(part, findings);
    if (findings.has_errors()) return;
    if (limit_) {
      Spool spool;
      emit(spool.sink());
      require_within_limit(spool.size(), rows);
      emit = emitter_of(std::move(spool).finish());
    }
    if (checks_.server != nullptr)
      emit = checked_for_server(checks_, emit, alone_.format, findings);
    if (findings.has_errors()) return;
    list_ ? list_->add(std::move(part), findings) : batching_.take(count_, emit);
    ++count_;
  }

  // The parts are alike, so a warning is given once.
  void report(const Findings& own, const std::string& rows, Findings& findings) {
    for (Finding finding : own.all()) {
      if (finding.severity == Severity::kError) {
        finding.message += rows;
      } else if (!warnings_.emplace(finding.place.path.text(), finding.message).second) {
        continue;
      }
      findings.add(std::move(finding));
    }
  }

  const ConversionPlan& plan_;
  const Batching& batching_;
  const Checks& checks_;
  Target alone_;  // for one part by itself
  std::optional<size_t> limit_;
  std::unique_ptr<ListWriter> list_;  // null if each part is a file
  EmptyRowBudget empty_rows_;         // rows without values would make parts without end
  size_t count_ = 0;
  size_t guess_ = 1;  // the rows of the last part
  std::set<std::pair<std::string, std::string>> warnings_;
};

}  // namespace

bool holds_batches(Format format) {
  // Messages that are rows would run together, and they are the default of a TFRecord.
  if (format.schema == nullptr ? format.encoding == Encoding::kTfrecord
                               : format.schema->message_rows() != nullptr)
    return false;
  return holds_several_calls(format) || format.encoding == Encoding::kProtojson;
}

std::unique_ptr<ListWriter> make_batch_writer(const ConversionPlan& plan) {
  return std::make_unique<BatchWriter>(plan);
}

}  // namespace tenvert
