#include <fmt/format.h>

#include <map>
#include <set>
#include <unordered_map>

#include "base/spool.h"
#include "base/text.h"
#include "document/ragged_builder.h"
#include "encoding/proto/wire.h"
#include "formats/tensorflow/features.h"

namespace tenvert::tf {
namespace {

// A Feature's field numbers.
enum class ListKind : uint8_t { kNone, kBytes, kFloat, kInt64 };

DType dtype_of(ListKind kind) {
  return kind == ListKind::kBytes   ? DType::kBytes
         : kind == ListKind::kFloat ? DType::kFloat32
                                    : DType::kInt64;
}

struct Malformed {
  const char* why;
};

// Visits the length records of a message that has no other fields.
template <class Visit>
void for_each_part(Bytes message, int last_field, Visit visit) {
  while (!message.empty()) {
    const auto tag = static_cast<uint8_t>(message[0]);
    message.remove_prefix(1);
    if ((tag & 7) != 2 || tag >> 3 == 0 || tag >> 3 > last_field)
      throw Malformed{"it has a field that an Example lacks"};
    const auto length = take_varint(message);
    if (!length || *length > message.size()) throw Malformed{"a field is cut short"};
    visit(tag >> 3, message.substr(0, *length));
    message.remove_prefix(*length);
  }
}

// One feature within a piece of the rows.
struct PieceColumn {
  struct Row {
    size_t row;
    size_t length;
  };

  Bytes name;
  ListKind kind = ListKind::kNone;
  std::string values;  // as a tensor stores them
  std::vector<Row> rows;

  template <class T>
  void push(T value) {
    values.append(reinterpret_cast<const char*>(&value), sizeof value);
  }

  void add_list(Bytes list) {
    if (kind == ListKind::kBytes)
      return for_each_part(list, 1, [&](int, Bytes text) { push(text); });
    WireReader reader(list);
    while (const auto record = reader.next()) {
      const WireType single = kind == ListKind::kFloat ? WireType::kFixed32 : WireType::kVarint;
      if (record->number != 1 || (record->type != single && record->type != WireType::kLength)) {
        throw Malformed{"a list has a field that an Example lacks"};
      }
      record->type == WireType::kVarint ? push(record->varint) : add_packed(record->payload);
    }
    if (reader.stop() != WireReader::Stop::kEnd) throw Malformed{"a list is cut short"};
  }

  void add_packed(Bytes run) {
    if (kind == ListKind::kFloat) {
      if (run.size() % sizeof(float) != 0) throw Malformed{"a list of floats is cut short"};
      values += run;
      return;
    }
    while (!run.empty()) {
      const auto number = take_varint(run);
      if (!number) throw Malformed{"a list of integers is cut short"};
      push(*number);
    }
  }
};

class Piece {
 public:
  explicit Piece(const MessageRows& source) : source_(source) {}

  std::vector<PieceColumn> columns;
  std::set<std::string> left_behind;

  void add(Bytes example, size_t row) {
    size_t position = 0;
    for_each_part(example, 1, [&](int, Bytes features) {
      for_each_part(features, 1, [&](int, Bytes pair) {
        Bytes name;
        ListKind kind = ListKind::kNone;
        Bytes list;
        for_each_part(pair, 2, [&](int field, Bytes half) {
          if (field == 1) {
            name = half;
            return;
          }
          for_each_part(half, 3, [&](int number, Bytes values) {
            if (kind != ListKind::kNone) throw Malformed{"a feature has two lists"};
            kind = static_cast<ListKind>(number);
            list = values;
          });
        });
        if (kind == ListKind::kNone) return add_dropped_field(name, "a feature without a list");
        add_feature(column_named(name, position++), kind, list, row);
      });
    });
  }

 private:
  void add_dropped_field(Bytes name, std::string_view what) {
    left_behind.insert(fmt::format("{} ({})", name, what));
  }

  PieceColumn& column_named(Bytes name, size_t usual_position) {
    if (usual_position < columns.size() && columns[usual_position].name == name)
      return columns[usual_position];
    const auto [entry, is_new] = positions_.try_emplace(name, columns.size());
    if (is_new && !is_utf8(name)) throw Malformed{"a feature's name is not UTF-8"};
    if (is_new) columns.push_back({name});
    return columns[entry->second];
  }

  void add_feature(PieceColumn& column, ListKind kind, Bytes list, size_t row) {
    const size_t size = item_size(dtype_of(kind));
    // As in protobuf, the last of equal keys counts.
    if (!column.rows.empty() && column.rows.back().row == row) {
      column.values.resize(column.values.size() -
                           column.rows.back().length * item_size(dtype_of(column.kind)));
      column.rows.pop_back();
      add_dropped_field(column.name, "the first of two values in one Example");
    }
    if (!column.rows.empty() && column.kind != kind) {
      throw DataError(source_.conflict(column.name, row, dtype_of(kind), dtype_of(column.kind)));
    }
    column.kind = kind;
    const size_t before = column.values.size();
    column.add_list(list);
    column.rows.push_back({row, (column.values.size() - before) / size});
  }

  const MessageRows& source_;
  std::unordered_map<Bytes, size_t> positions_;
};

class FeatureColumn {
 public:
  void append(const PieceColumn& piece, const MessageRows& source) {
    if (kind_ != ListKind::kNone && kind_ != piece.kind) {
      throw DataError(
          source.conflict(piece.name, piece.rows[0].row, dtype_of(piece.kind), dtype_of(kind_)));
    }
    kind_ = piece.kind;
    values_.append(piece.values);
    for (const auto [row, length] : piece.rows) {
      if (shapes_.rows_with_values() == 0) first_ = {row, length};
      if (!mismatch_ && (length != first_.length || row != shapes_.rows_with_values())) {
        mismatch_ = {shapes_.rows_with_values(),
                     row == shapes_.rows_with_values() ? length : kAbsent};
      }
      const auto size = static_cast<int64_t>(length);
      shapes_.add_row(row, {&size, 1});
    }
  }

  Node finish(const std::string& name, const MessageRows& source) && {
    const auto type =
        TensorType::vector(dtype_of(kind_), values_.size() / item_size(dtype_of(kind_)));
    SharedBytes values = std::move(values_).finish();
    // Bytes are views of the messages.
    values.owner =
        std::make_shared<std::pair<SharedBytes, std::shared_ptr<const void>>>(values, source.owner);
    const PieceColumn::Row mismatch =
        mismatch_.value_or(PieceColumn::Row{shapes_.rows_with_values(), kAbsent});
    return std::move(shapes_).finish({type, std::move(values)}, source.messages.size(), [&] {
      const std::string here =
          mismatch.length == kAbsent ? "no value" : counted(mismatch.length, "value");
      return Finding{
          Rule::kRagged,
          Severity::kError,
          {name},
          fmt::format("row {} has {}, but row {} has {}", source.first_row + mismatch.row, here,
                      source.first_row + first_.row, first_.length),
          Hint("write rows, as with {}, or pick other features with {}",
               Option{Flag::kOutput, "FILE.jsonl"}, Flag::kSelect)};
    });
  }

 private:
  static constexpr size_t kAbsent = SIZE_MAX;

  ListKind kind_ = ListKind::kNone;
  Spool values_;
  RaggedBuilder shapes_;
  PieceColumn::Row first_{};
  std::optional<PieceColumn::Row> mismatch_;  // the first row that differs
};

}  // namespace

Document read_examples(const MessageRows& examples) {
  std::map<std::string, FeatureColumn, std::less<>> columns;
  std::set<std::string> left_behind;
  const Chunks pieces = {examples.messages.size(), 1024};
  parallel_ordered(pieces.count(), [&](size_t index, Scratch&) -> OrderedStep {
    const auto piece = std::make_shared<Piece>(examples);
    std::optional<Finding> fault;
    for (size_t row = pieces.first(index);
         !fault && row < pieces.first(index) + pieces.length(index); ++row) {
      try {
        piece->add(examples.messages[row], row);
      } catch (const Malformed& cause) {
        fault = {Rule::kCorrupt,
                 Severity::kError,
                 {item_path("", examples.first_row + row)},
                 fmt::format("this is no tf.Example: {}", cause.why)};
      } catch (const DataError& data_error) {
        fault = data_error.finding;
      }
    }
    // Faults wait for their turn, so that the first is reported whatever the threads do.
    return [&, piece, fault] {
      if (fault) throw DataError(*fault);
      for (const PieceColumn& column : piece->columns)
        columns[std::string(column.name)].append(column, examples);
      left_behind.merge(piece->left_behind);
    };
  });
  Document document = {{Struct{}}};
  for (auto& [name, column] : columns) {
    document.root.get<Struct>()->push_back({name, std::move(column).finish(name, examples)});
  }
  if (columns.empty() && examples.messages.size() > 1)
    left_behind.insert(counted(examples.messages.size(), "Example") + " without features");
  for (const std::string& what : left_behind) document.add_dropped_field(what);
  return document;
}

}  // namespace tenvert::tf
