#include "formats/csv/decoder.h"

#include <fmt/format.h>

#include "base/text.h"
#include "encoding/json/number_token.h"
#include "encoding/json/quick_number.h"
#include "tensor/text_builder.h"

namespace tenvert::csv {
namespace {

// Where the values of one column go.
struct Target {
  const ColumnPlan& plan;
  char* first = nullptr;  // null unless the values are numbers or bools
  size_t stride = 0;
  Buffer numbers;
  TextBuilder<InMemory> text;
};

// Reads a run of cells in JSON's own forms, each with the separator after it. Returns where the
// next cell starts, or null to leave the row to the general reader.
using QuickRun = std::function<const char*(const char* at, const char* line_end, size_t row)>;

template <class Parser>
QuickRun quick_run(Parser parse, std::span<const Target> targets, char separator,
                   const char* file_end) {
  return [=](const char* at, const char* line_end, size_t row) -> const char* {
    for (const Target& target : targets) {
      if (at >= line_end) return nullptr;
      at = parse(at, file_end, target.first + row * target.stride);
      if (at == nullptr || (at != line_end && *at != separator)) return nullptr;
      ++at;
    }
    return at;
  };
}

class Decoder {
 public:
  Decoder(const Body& body, const Plan& plan) : body_(body), plan_(plan) {
    targets_.reserve(plan.columns.size());
    for (const ColumnPlan& column : plan.columns) {
      Target& target = targets_.emplace_back(Target{column});
      if (!column.dtype || is_text(*column.dtype)) continue;
      const size_t size = item_size(*column.dtype);
      target.stride = size * plan.matrix_width.value_or(1);
      target.first = plan.matrix_width && targets_.size() > 1
                         ? targets_[0].first + (targets_.size() - 1) * size
                         : target.numbers.reserve(body.rows() * target.stride);
    }
    plan_quick_runs();
  }

  Node run(Findings& findings) && {
    parallel_ordered(body_.pieces().size(), [&](size_t piece, Scratch&) -> OrderedStep {
      const auto part = std::make_shared<Part>();
      try {
        read_piece(body_.pieces()[piece], *part);
      } catch (const DataError& data_error) {
        return [data_error] { throw DataError(data_error.finding); };
      }
      return [this, part, &findings] {
        findings.merge(part->findings);
        size_t begin = 0;
        for (const auto& [column, end] : part->ends) {
          targets_[plan_.matrix_width ? 0 : column].text.add(
              Bytes(part->text).substr(begin, end - begin));
          begin = end;
        }
      };
    });
    return findings.has_errors() ? Node{Invalid{}} : tree();
  }

 private:
  // The results of one piece, which are merged in the order of the file.
  struct Part {
    Findings findings;
    std::string text;
    std::vector<std::pair<size_t, size_t>> ends;  // each text's column, and its end
  };

  void plan_quick_runs() {
    const auto is_quick = [](const Target& one) { return one.first && one.plan.mark == '.'; };
    if (!std::ranges::all_of(targets_, is_quick)) return;
    for (auto from = targets_.begin(); from != targets_.end();) {
      const DType dtype = from->plan.dtype.value();
      const auto to = std::find_if(from, targets_.end(),
                                   [&](const Target& one) { return one.plan.dtype != dtype; });
      visit_quick_parser(dtype, [&](auto parser) {
        quick_runs_.push_back(quick_run(parser, {from, to}, body_.layout().separator,
                                        body_.file().data() + body_.file().size()));
      });
      from = to;
    }
  }

  bool read_quickly(Bytes line, size_t row) const {
    const char* at = line.data();
    const char* const end = at + line.size();
    for (const QuickRun& run : quick_runs_) {
      at = run(at, end, row);
      if (at == nullptr) return false;
    }
    return at > end;
  }

  void read_piece(const Body::Piece& piece, Part& part) const {
    size_t row = piece.first_row;
    for (Records records = body_.records(piece); records.next(); ++row) {
      if (!records.is_quoted() && read_quickly(records.line(), row)) continue;
      const std::span<const Bytes> cells = body_.cells(records);
      for (size_t column = 0; column < cells.size(); ++column) {
        const Bytes cell = cells[column];
        const Target& target = targets_[column];
        const auto place = [&] { return Place{target.plan.path, records.offset_of(cell)}; };
        if (target.first != nullptr) {
          char* const out = target.first + row * target.stride;
          if (auto finding = read_value(cell, target.plan, out)) {
            finding->place = place();
            part.findings.add(std::move(*finding));
          }
        } else if (target.plan.dtype) {
          if (target.plan.dtype == DType::kString) require_utf8(cell, records.offset_of(cell));
          part.ends.emplace_back(column, (part.text += cell).size());
        } else if (!target.plan.fault && !trim(cell).empty()) {
          part.findings.error(Rule::kValueType, place(), "expected an empty cell");
        }
      }
    }
  }

  static bool read_plain_number(Bytes cell, DType dtype, char* out) {
    const char* const end = cell.data() + cell.size();
    bool is_read = false;
    visit_quick_parser(dtype, [&](auto parse) { is_read = parse(cell.data(), end, out) == end; });
    return is_read;
  }

  std::optional<Finding> read_value(Bytes cell, const ColumnPlan& column, char* out) const {
    const DType dtype = column.dtype.value();
    cell = trim(cell);
    if (!cell.empty() && column.mark == '.' && read_plain_number(cell, dtype, out)) return {};
    const auto number = number_in(cell, column.mark);
    const bool is_missing = !number && is_gap(spelling_of(cell));
    const std::string token = number ? number->token : is_missing ? "NaN" : lowercase(cell);
    const auto remark = convert_token(token, false, dtype, out);
    const auto finding = [&](Rule rule, const std::string& rest, Hint help) {
      const std::string what = cell.empty() ? "an empty cell" : quote(cell);
      return Finding{rule, Severity::kError, {}, what + ' ' + rest, std::move(help)};
    };

    if (remark == Remark::kOutOfRange) {
      return finding(
          Rule::kValueRange,
          fmt::format("is outside the range of {} ({})", name_of(dtype), describe_range(dtype)),
          Hint("name a dtype that holds it, as in {} or {}",
               dtype_option(column.path, !cell.starts_with('-') && dtype == DType::kInt64
                                             ? DType::kUint64
                                             : DType::kFloat64),
               dtype_option(column.path, DType::kString)));
    }
    if (remark && *remark <= Remark::kFraction) {
      return finding(Rule::kValueType, fmt::format("is no value of {}", name_of(dtype)),
                     "correct it, or use a float dtype, in which a missing value is NaN");
    }
    if (remark == Remark::kWholeFloat && column.is_inferred)
      return finding(Rule::kValueType, "stands among integers", "");
    if (remark == Remark::kRoundedInteger && column.is_inferred) {
      return finding(Rule::kLossy,
                     "would be rounded, since the fractions or gaps beside it make it float64",
                     Hint("keep its digits with {}, or accept this with {}",
                          dtype_option(column.path, DType::kString),
                          dtype_option(column.path, DType::kFloat64)));
    }
    // A plan from the first rows does not hold for a spelling that may be text.
    const bool may_be_text = number && (number->is_grouped || number->is_zero_padded);
    if (!may_be_text || column.spellings.contains(spelling_of(cell))) return {};
    return finding(Rule::kValueType, "is spelled unlike the numbers above it", "");
  }

  Node node_of(Target& target, Shape shape) const {
    if (target.plan.fault) return {Unreadable(*target.plan.fault)};
    const TensorType type(target.plan.dtype.value(), std::move(shape));
    return {is_text(type.dtype())
                ? std::move(target.text).finish(type)
                : Tensor(type, std::move(target.numbers).share(type.storage_size())),
            body_.layout().begin};
  }

  Node tree() {
    const auto rows = static_cast<int64_t>(body_.rows());
    if (plan_.matrix_width)
      return node_of(targets_[0], {rows, static_cast<int64_t>(*plan_.matrix_width)});
    Struct members;
    for (Target& target : targets_) {
      if (!target.plan.path.empty())
        members.push_back({target.plan.path.text(), node_of(target, {rows})});
    }
    if (body_.layout().has_header) return {std::move(members)};
    Rows unnamed;
    for (Member& member : members) unnamed.items.push_back(std::move(member.node));
    return {std::move(unnamed)};
  }

  const Body& body_;
  const Plan& plan_;
  std::vector<Target> targets_;
  std::vector<QuickRun> quick_runs_;
};

}  // namespace

Node decode(const Body& body, const Plan& plan, Findings& findings) {
  return Decoder(body, plan).run(findings);
}

}  // namespace tenvert::csv
