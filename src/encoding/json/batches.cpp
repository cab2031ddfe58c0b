#include "encoding/json/batches.h"

#include <deque>

#include "base/parallel.h"
#include "base/text.h"
#include "encoding/json/documents.h"

namespace tenvert {
namespace {

constexpr size_t kPiecesAtOnce = 8;

struct Piece {
  explicit Piece(Bytes text) : tree(text) {}

  JsonTree tree;
  std::vector<JsonValue> values;
  Findings findings;
  bool is_whole = true;
};

// `parse` fills the piece between two cuts. A DataError from `parse` ends the series.
void visit_pieces(Bytes text, std::span<const size_t> cuts,
                  const std::function<void(size_t index, Piece&)>& parse, Findings& findings,
                  const BatchVisitor& visit) {
  const Chunks batches = {cuts.size() - 1, kPiecesAtOnce};
  const SeriesProgress progress(batches.count());
  std::vector<JsonValue> values;
  for (size_t batch = 0; batch < batches.count(); ++batch) {
    std::deque<Piece> pieces;
    while (pieces.size() < batches.length(batch)) pieces.emplace_back(text);
    parallel_for(pieces.size(), [&](size_t i, Scratch&) {
      Piece& piece = pieces[i];
      piece.is_whole = piece.findings.attempt([&] { parse(batches.first(batch) + i, piece); });
    });
    values.clear();
    for (const Piece& piece : pieces) {
      if (!piece.is_whole) throw DataError(piece.findings.all().back());
      findings.merge(piece.findings);
      values.insert(values.end(), piece.values.begin(), piece.values.end());
    }
    visit(values);
    for (Piece& piece : pieces) piece.tree.check_unread(findings);
    progress.report(batch + 1);
  }
}

void visit_lines(Bytes text, Findings& findings, const BatchVisitor& visit) {
  std::vector<size_t> cuts = {0};
  while (cuts.back() < text.size()) {
    cuts.push_back(std::min(text.find('\n', cuts.back() + kPieceSize), text.size()));
  }
  const auto parse = [&](size_t index, Piece& piece) {
    JsonDocuments lines = JsonDocuments::of_lines(text, cuts[index], cuts[index + 1]);
    while (const auto entry = lines.next(piece.tree, piece.findings)) {
      piece.values.push_back(entry->value);
    }
  };
  visit_pieces(text, cuts, parse, findings, visit);
}

// Values that span lines, or lie in events, can only be found one after another.
void visit_in_turn(Bytes text, Findings& findings, const BatchVisitor& visit) {
  JsonDocuments documents(text);
  for (bool more = true; more;) {
    Piece piece(text);
    for (const size_t start = documents.position();
         more && documents.position() - start < kPieceSize;) {
      const auto entry = documents.next(piece.tree, findings);
      more = entry.has_value();
      if (more) piece.values.push_back(entry->value);
    }
    visit(piece.values);
    piece.tree.check_unread(findings);
  }
}

}  // namespace

JsonBatches items_in_batches(JsonTree& tree, const JsonValue& array) {
  const LongArray* const long_array = array.long_array();
  if (long_array == nullptr) {
    return
        [&tree, array](Findings&, const BatchVisitor& visit) { visit(tree.expand(array).items()); };
  }
  return [text = tree.text(), long_array](Findings& findings, const BatchVisitor& visit) {
    long_array->checked = true;
    const auto parse = [&](size_t index, Piece& piece) {
      piece.tree.parse_piece(*long_array, index, piece.values);
    };
    visit_pieces(text, long_array->cuts, parse, findings, visit);
  };
}

JsonBatches lines_in_batches(Bytes text) {
  JsonDocuments documents(text);
  JsonTree tree(text);
  Findings ignored;
  documents.next(tree, ignored);
  return std::bind_front(documents.has_one_a_line() ? visit_lines : visit_in_turn, text);
}

}  // namespace tenvert
