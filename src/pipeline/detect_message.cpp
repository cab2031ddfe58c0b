#include "pipeline/detect_message.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "base/text.h"
#include "encoding/proto/survey.h"
#include "encoding/proto/text_walker.h"
#include "encoding/proto/wire.h"
#include "formats/table.h"
#include "ops/compare/compare.h"

namespace tenvert {
namespace {

// How the structure of a message fits one schema.
struct Fit {
  const Schema* schema;
  size_t known = 0;
  std::pair<size_t, size_t> mismatches;  // fields that are unknown or missing, then anomalies
  bool parses = true;
  bool is_foreign = false;     // needs something that the schema's writers never do
  bool states_type = false;    // has a dtype and a shape
  bool is_typed = false;       // and values too
  bool is_slight = false;      // has too little to count as a broken message of the schema
  bool lacks_tensors = false;  // is a call without inputs or outputs

  bool matches() const { return mismatches == std::pair<size_t, size_t>(0, 0); }
  bool is_canonical() const { return parses && matches(); }
};

Fit fit_of_text(const Schema& schema, Bytes text) {
  const TextSurvey survey = survey_text(text, schema.message->type);
  return {&schema, survey.known, {survey.unknown, 0}};
}

Fit fit_of_binary(const Schema& schema, Bytes bytes) {
  const WireSurvey survey = survey_wire(bytes, schema.message->type, Coverage::kSample);
  const int usual = schema.message->usual_field;
  const bool lacks_usual = usual != 0 && std::ranges::count(survey.top_fields, usual) == 0;
  // A dtype and a shape say that damage, or a dtype that is not known, lies within this schema.
  const bool is_typed = survey.states_type && survey.has_values;
  const bool is_odd =
      survey.corrupt > 0 || ((lacks_usual || survey.odd_enums > 0) && !survey.has_values);
  return {.schema = &schema,
          .known = survey.known,
          .mismatches = {survey.unknown + survey.corrupt + (lacks_usual ? 1 : 0),
                         survey.anomalies + survey.odd_enums},
          .parses = !survey.fault,
          .is_foreign = survey.unknown + survey.anomalies > 0 || (is_odd && !is_typed),
          .states_type = survey.states_type,
          .is_typed = is_typed,
          .is_slight = survey.known < 4 && !survey.states_type && !survey.has_values,
          .lacks_tensors = lacks_usual && schema.role != Role::kData};
}

// The schemas that know any of the message's fields, the best first.
std::vector<Fit> ranked_fits(Encoding encoding, Bytes bytes, const Schema* only = nullptr) {
  std::vector<Fit> fits;
  for (const Schema* schema :
       only != nullptr ? std::span(&std::as_const(only), 1) : all_schemas()) {
    if (!schema->message) continue;
    const Fit fit =
        encoding == Encoding::kPb ? fit_of_binary(*schema, bytes) : fit_of_text(*schema, bytes);
    if (fit.known > 0) fits.push_back(fit);
  }
  std::ranges::stable_sort(fits, {}, &Fit::mismatches);
  return fits;
}

// `is_expected`: the file's name or framing says that a message is there.
bool is_worth_reading(const Fit& fit, bool is_expected) {
  if (fit.lacks_tensors) return false;
  if (fit.is_foreign) return fit.is_typed && fit.parses;
  const size_t unknown = fit.mismatches.first;
  if (is_expected && unknown <= fit.known + 1) return true;
  return fit.parses ? unknown <= fit.known : unknown + 1 < fit.known;
}

enum class Yield { kErrors, kNothing, kEmptyTensors, kValues };

Yield yield_of(const MessageReading& reading) {
  if (reading.findings.has_errors() || !reading.entry) return Yield::kErrors;
  Yield most = Yield::kNothing;
  for_each_terminal(reading.entry->document.root, {}, [&](const Node& node, const Path&) {
    const bool is_empty = node.values() != nullptr && node.values()->count() == 0;
    if (!node.is<Empty>()) most = std::max(most, is_empty ? Yield::kEmptyTensors : Yield::kValues);
  });
  return most;
}

struct Trial {
  const Fit* fit;
  MessageReading reading;
  Yield yield = yield_of(reading);

  bool is_credible() const {
    if (fit->is_foreign)
      return yield >= Yield::kEmptyTensors && !reading.findings.has(Rule::kFilledValues);
    if (yield == Yield::kErrors) return !fit->is_slight;
    if (yield != Yield::kNothing) return true;
    // Only a container may hold nothing: a sequence, an Example, or the empty Tensors of a call.
    const Node& root = reading.entry.value().document.root;
    if (fit->schema->role != Role::kData) return root.is<Arguments>() && !root.items()->empty();
    return fit->schema->message.value().usual_field != 0 || !root.is<Empty>();
  }
  // A dtype and a shape that agree with the values are no accident. Nor are bytes that parse as
  // further fields, where another schema sees one string or one run of floats.
  auto score() const {
    const bool holds = yield >= Yield::kEmptyTensors;
    // A file of Examples may well start with an empty one.
    const bool is_empty_row = yield == Yield::kNothing && fit->schema->message_rows() != nullptr;
    const bool is_bare = holds && !fit->states_type;
    return std::tuple(holds ? Yield::kValues : yield, is_empty_row, holds && fit->states_type,
                      is_bare && yield == Yield::kValues ? fit->known : 0,
                      is_bare ? fit->schema->message.value().precedence : Precedence::kUsual);
  }
  std::vector<Leaf> tensors() const {
    return compared_leaves(reading.entry.value().document.tree());
  }
};

std::vector<Trial> best_trials(std::span<const Fit> fits, Encoding encoding,
                               const SharedBytes& bytes, const ReadContext& context) {
  const auto named = format_of_path(context.input.path).encoding;
  const bool is_framed = bytes.view.size() != context.input.bytes().size();
  const bool is_expected = is_framed || named == encoding;
  const auto first = std::ranges::find(fits, false, &Fit::lacks_tensors);
  std::vector<Trial> best;
  for (const Fit& fit : std::span(first, fits.end())) {
    if (fit.mismatches != first->mismatches) break;
    if (!is_worth_reading(fit, is_expected)) continue;
    Trial trial = {&fit, start_reading(*fit.schema, encoding, bytes, context)};
    if (!trial.is_credible()) continue;
    if (!best.empty() && trial.score() > best[0].score()) best.clear();
    if (best.empty() || trial.score() == best[0].score()) best.push_back(std::move(trial));
  }
  return best;
}

MessageReading undetected(Rule rule, std::string message, Hint help) {
  MessageReading reading;
  reading.findings.error(rule, {}, std::move(message), std::move(help));
  return reading;
}

MessageReading unknown_message(std::span<const Fit> fits) {
  const auto nearness = [](const Fit& fit) {
    if (!fit.parses && fit.known < 2) return 0.0;
    return static_cast<double>(fit.known) /
           static_cast<double>(1 + 2 * fit.mismatches.first + 3 * fit.mismatches.second);
  };
  const auto nearest = std::ranges::max_element(fits, {}, nearness);
  const Hint name = nearest != fits.end() && nearness(*nearest) > 0
                        ? Hint("the nearest schema is {}; to read it so, add {}",
                               nearest->schema->name, Option{Flag::kFrom, nearest->schema->name})
                        : Hint("name its format with {}", Flag::kFrom);
  return undetected(Rule::kUnknownFormat,
                    "the content is in none of the formats that `tenvert formats` lists",
                    name.then({"for a message of your own, give {}, and for raw values {} and {}",
                               Flag::kProto, Flag::kDtype, Flag::kShape}));
}

MessageReading ambiguous_message(std::span<const Trial> trials) {
  std::vector<std::string> readings;
  for (const Trial& trial : trials) {
    const std::vector<Leaf> tensors = trial.tensors();
    const size_t more = tensors.size() - 1;
    readings.push_back(
        fmt::format("{} ({}{})", trial.fit->schema->name,
                    tensors.empty() ? "no tensor" : tensors[0].tensor.type().describe(),
                    tensors.size() < 2 ? "" : fmt::format(" and {} more", more)));
  }
  return undetected(
      Rule::kAmbiguousFormat,
      fmt::format("the bytes read equally well as {}", fmt::join(readings, " and as ")),
      Hint("say which with {}, as in {}", Flag::kFrom,
           Option{Flag::kFrom, trials[0].fit->schema->name}));
}

WireReader::Stop end_of_records(Bytes message) {
  WireReader reader(message);
  while (reader.next()) continue;
  return reader.stop();
}

// Nearly any byte is a valid length, so the messages must decide. One message decides if it has too
// much to be an accident. Small messages, and those that look like text, decide only if all are
// whole and canonical.
bool starts_with_delimited_messages(Bytes stream, const Schema* stated) {
  constexpr int kMessagesTried = 16;
  const Bytes whole = stream;
  const bool is_text = looks_like_text(whole);
  bool are_canonical = true;
  for (int i = 0; i < kMessagesTried && !stream.empty(); ++i) {
    const auto length = take_varint(stream);
    // A length of fixed width starts with zeros, which would pass for empty messages.
    if (!length || (i == 0 && *length == 0)) return false;
    const Bytes message = stream.substr(0, *length);
    stream.remove_prefix(message.size());
    const bool is_cut = message.size() < *length;
    // Most JSON ends here, before any schema is loaded.
    if (is_text && (is_cut || !are_canonical)) return false;
    const WireReader::Stop stop = end_of_records(message);
    if (stop == WireReader::Stop::kInvalid || (stop == WireReader::Stop::kCut && !is_cut))
      return false;
    const std::vector<Fit> fits = ranked_fits(Encoding::kPb, message, stated);
    const auto tells = [&](const Fit& fit) {
      if (is_cut) return fit.matches() && fit.known > 2;
      return fit.parses && (fit.matches() ? !fit.is_slight : fit.is_typed && fit.known > 3);
    };
    if (std::ranges::any_of(fits, tells) && !is_text) return true;
    // A stated schema needs less proof, and its later messages may be empty.
    if (stated != nullptr && !is_text) {
      if (message.empty() && i > 0) continue;
      if (is_cut) {
        return are_canonical && end_of_records(whole) != WireReader::Stop::kEnd &&
               (i > 0 || std::ranges::any_of(fits, &Fit::matches));
      }
    }
    are_canonical = are_canonical && !is_cut && std::ranges::any_of(fits, &Fit::is_canonical);
  }
  return are_canonical && !whole.empty();
}

}  // namespace

MessageReading detect_message(Encoding encoding, const SharedBytes& bytes,
                              const ReadContext& context) {
  const std::vector<Fit> fits = ranked_fits(encoding, bytes.view);
  std::vector<Trial> best = best_trials(fits, encoding, bytes, context);
  if (best.empty()) return unknown_message(fits);
  if (best[0].yield == Yield::kErrors) {
    const auto clearest = std::ranges::max_element(best, {}, [](const Trial& trial) {
      return std::pair(trial.fit->schema->message.value().explains_best, trial.fit->known);
    });
    return std::move(clearest->reading);
  }
  for (const Trial& other : std::span(best).subspan(1)) {
    if (!std::ranges::equal(best[0].tensors(), other.tensors(), identical, &Leaf::tensor,
                            &Leaf::tensor)) {
      return ambiguous_message(best);
    }
  }
  return std::move(best[0].reading);
}

bool is_canonical_message(Bytes bytes) {
  return std::ranges::any_of(ranked_fits(Encoding::kPb, bytes), &Fit::is_canonical);
}

bool is_delimited_stream(Bytes bytes, const Schema* stated) {
  return starts_with_delimited_messages(bytes, stated) &&
         std::ranges::none_of(ranked_fits(Encoding::kPb, bytes, stated), &Fit::is_canonical);
}

}  // namespace tenvert
