#include "pipeline/message_source.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include <algorithm>

#include "encoding/proto/draft.h"
#include "encoding/proto/survey.h"
#include "encoding/proto/text_walker.h"
#include "formats/common/message_io.h"
#include "formats/table.h"
#include "ops/compare/compare.h"

namespace tenvert {
namespace {

struct Candidate {
  const Schema* schema;
  std::pair<size_t, size_t> mismatches;  // unknown fields, then anomalies
  size_t known;
  bool parses;
};

Candidate assess(const Schema& schema, Encoding encoding, Bytes bytes) {
  const MessageType& type = schema.message->type;
  if (encoding == Encoding::kTxtpb) {
    const TextSurvey survey = survey_text(bytes, type);
    return {&schema, {survey.known == 0 ? SIZE_MAX : survey.unknown, 0}, survey.known, true};
  }
  const WireSurvey survey = survey_wire(bytes, type, Coverage::kSample);
  const int usual = schema.message->usual_field;
  const bool lacks_usual = usual != 0 && std::ranges::count(survey.top_fields, usual) == 0;
  const size_t unknown = survey.unknown + survey.corrupt + (lacks_usual ? 1 : 0);
  return {&schema,
          {survey.known == 0 ? SIZE_MAX : unknown, survey.anomalies + survey.odd_enums},
          survey.known,
          !survey.fault};
}

std::vector<Candidate> best_by_structure(Encoding encoding, Bytes bytes) {
  std::vector<Candidate> candidates;
  for (const Schema* schema : all_schemas()) {
    if (schema->message) candidates.push_back(assess(*schema, encoding, bytes));
  }
  const auto least = std::ranges::min(candidates, {}, &Candidate::mismatches).mismatches;
  std::erase_if(candidates,
                [&](const Candidate& candidate) { return candidate.mismatches != least; });
  return candidates;
}

bool is_plausible(const Candidate& candidate, bool is_expected) {
  const size_t unknown = candidate.mismatches.first;
  if (candidate.known == 0) return false;
  if (is_expected && unknown <= candidate.known + 1) return true;
  return candidate.parses ? unknown <= candidate.known : unknown + 1 < candidate.known;
}

// `is_expected`: the file's name or framing says that a message is there.
std::vector<Candidate> plausible_schemas(Encoding encoding, Bytes bytes, bool is_expected) {
  std::vector<Candidate> candidates = best_by_structure(encoding, bytes);
  if (!is_plausible(std::ranges::max(candidates, {}, &Candidate::known), is_expected)) {
    refuse(Rule::kUnknownFormat, {},
           "the content is in none of the formats that `tenvert formats` lists",
           Hint("name its format with {}; for raw values, give {} and {}", Flag::kFrom,
                Flag::kDtype, Flag::kShape));
  }
  return candidates;
}

// All but the decoding that a WireCodec leaves for later.
Entry start_reading(const Schema& schema, Encoding encoding, const SharedBytes& bytes,
                    const ReadContext& context) {
  const MessageCodec& codec = schema.message.value();
  if (codec.wire && encoding == Encoding::kPb)
    return {codec.wire->read(bytes.view, context), &schema};
  Decoded decoded = encoding == Encoding::kPb
                        ? decode_in_place(bytes, codec.type, context.findings)
                        : decode_text(bytes.view, codec.type, context.findings);
  if (codec.wire)
    return {codec.wire->read(known_fields_as_binary(*decoded.message), context), &schema};
  return read_decoded(schema, std::move(decoded), context);
}

Entry finish_reading(Entry entry, const ReadContext& context, Access access) {
  const auto& wire = entry.schema->message.value().wire;
  if (wire && access.rows_as_text == Access::RowsAsText::kNever)
    wire->decode(entry.document, context);
  return entry;
}

struct Trial {
  const Schema* schema;
  Findings findings;
  std::optional<Entry> entry;
  size_t known_fields = 0;

  // Validity first, and then whether it holds any value.
  int validity() const {
    if (findings.has_errors() || !entry) return 0;
    return entry->document.root.is<JsonText>() || holds_values(entry->document.tree()) ? 2 : 1;
  }
  std::pair<int, Precedence> score() const {
    return {validity(), validity() == 2 ? schema->message.value().precedence : Precedence::kUsual};
  }
  std::vector<Leaf> tensors() const { return compared_leaves(entry.value().document.tree()); }
};

Trial try_reading(const Schema& schema, Encoding encoding, const SharedBytes& bytes,
                  const ReadContext& context) {
  Trial trial = {&schema, Findings()};
  trial.findings.attempt([&] {
    trial.entry = start_reading(schema, encoding, bytes, context.reporting_to(trial.findings));
  });
  return trial;
}

[[noreturn]] void refuse_ambiguity(const std::vector<Trial>& trials) {
  std::vector<std::string> readings;
  for (const Trial& trial : trials) {
    const std::vector<Leaf> tensors = trial.tensors();
    const size_t more = tensors.size() - 1;
    readings.push_back(fmt::format("{} ({}{})", trial.schema->name,
                                   tensors[0].tensor.type().describe(),
                                   more == 0 ? "" : fmt::format(" and {} more", more)));
  }
  refuse(Rule::kAmbiguousFormat, {},
         fmt::format("the bytes read equally well as {}", fmt::join(readings, " and as ")),
         Hint("say which with {}, as in {}", Flag::kFrom,
              Option{Flag::kFrom, trials[0].schema->name}));
}

Trial best_by_validity(const std::vector<Candidate>& candidates, Encoding encoding,
                       const SharedBytes& bytes, const ReadContext& context) {
  std::vector<Trial> trials;
  for (const Candidate& candidate : candidates) {
    Trial trial = try_reading(*candidate.schema, encoding, bytes, context);
    trial.known_fields = candidate.known;
    if (!trials.empty() && trial.score() > trials[0].score()) trials.clear();
    if (trials.empty() || trial.score() == trials[0].score()) trials.push_back(std::move(trial));
  }
  if (trials[0].validity() == 0) {
    return std::move(*std::ranges::max_element(trials, {}, [](const Trial& trial) {
      return std::pair(trial.schema->message.value().explains_best, trial.known_fields);
    }));
  }
  for (const Trial& other : std::span(trials).subspan(1)) {
    if (other.validity() == 2 && !std::ranges::equal(trials[0].tensors(), other.tensors(),
                                                     identical, &Leaf::tensor, &Leaf::tensor)) {
      refuse_ambiguity(trials);
    }
  }
  return std::move(trials[0]);
}

}  // namespace

Entry read_decoded(const Schema& schema, Decoded decoded, const ReadContext& context) {
  Entry entry = {
      .document = read_message(schema, decoded, context), .schema = &schema, .was_message = true};
  if (decoded.is_self_contained) {
    entry.message = std::move(decoded.message);
    entry.borrowed = std::move(decoded.borrowed);
  }
  entry.is_one_row = schema.message_rows() != nullptr;
  return entry;
}

Entry read_encoded(const Schema& schema, Encoding encoding, const SharedBytes& bytes,
                   const ReadContext& context, Access access) {
  return finish_reading(start_reading(schema, encoding, bytes, context), context, access);
}

const Schema& identify_message(const SharedBytes& bytes, const ReadContext& context) {
  return *best_by_validity(plausible_schemas(Encoding::kPb, bytes.view, true), Encoding::kPb, bytes,
                           context)
              .schema;
}

void open_message(Encoding encoding, const ReadContext& context, Source& source) {
  const SharedBytes& bytes = context.input.content;
  const std::vector<Candidate> candidates =
      source.format.schema != nullptr
          ? std::vector<Candidate>{{source.format.schema}}
          : plausible_schemas(encoding, bytes.view,
                              format_of_path(context.input.path).encoding == encoding);
  source.format.encoding = encoding;
  // Telling the schema takes reading the message, so the first reading gets that result.
  auto best = std::make_shared<std::optional<Trial>>(
      best_by_validity(candidates, encoding, bytes, context));
  source.format.schema = best->value().schema;
  source.read = [best, &schema = *source.format.schema, encoding, &input = context.input,
                 options = context.options](Access access, Findings& findings,
                                            const EntryVisitor& visit) {
    Trial trial = *best ? *std::exchange(*best, std::nullopt)
                        : try_reading(schema, encoding, input.content, {input, options, findings});
    findings.merge(trial.findings);
    if (!trial.entry) return;
    yield_entry(std::nullopt, findings, visit, [&](Findings& own) {
      return finish_reading(std::move(*trial.entry), {input, options, own}, access);
    });
  };
}

bool is_canonical_message(Bytes bytes) {
  return std::ranges::any_of(
      best_by_structure(Encoding::kPb, bytes), [](const Candidate& candidate) {
        return candidate.parses && candidate.mismatches == std::pair<size_t, size_t>(0, 0);
      });
}

}  // namespace tenvert
