#include "pipeline/message_source.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include <algorithm>

#include "encoding/proto/survey.h"
#include "encoding/proto/text_walker.h"
#include "formats/common/message_io.h"
#include "formats/table.h"

namespace tenvert {
namespace {

struct Candidate {
  const Schema* schema;
  std::pair<size_t, size_t> misfits;  // unknown fields, then anomalies
  size_t known;
  bool parses;
};

Candidate assess(const Schema& schema, Encoding encoding, Bytes bytes) {
  const Descriptor& type = *schema.message->prototype().GetDescriptor();
  if (encoding == Encoding::kTxtpb) {
    const TextSurvey survey = survey_text(bytes, type);
    return {&schema, {survey.known == 0 ? SIZE_MAX : survey.unknown, 0}, survey.known, true};
  }
  const WireSurvey survey = survey_wire(bytes, type);
  const FieldDescriptor* const usual = type.FindFieldByNumber(schema.message->usual_field);
  const bool lacks_usual = usual != nullptr && ((survey.top_fields >> usual->index()) & 1) == 0;
  const size_t unknown = survey.unknown + (lacks_usual ? 1 : 0);
  return {&schema,
          {survey.known == 0 ? SIZE_MAX : unknown, survey.anomalies},
          survey.known,
          !survey.fault};
}

std::vector<Candidate> best_by_structure(Encoding encoding, Bytes bytes) {
  std::vector<Candidate> candidates;
  for (const Schema* schema : all_schemas()) {
    if (schema->message) candidates.push_back(assess(*schema, encoding, bytes));
  }
  const auto least = std::ranges::min(candidates, {}, &Candidate::misfits).misfits;
  std::erase_if(candidates, [&](const Candidate& candidate) { return candidate.misfits != least; });
  return candidates;
}

bool is_plausible(const Candidate& candidate, Encoding encoding, const Input& input) {
  const size_t unknown = candidate.misfits.first;
  if (candidate.known == 0) return false;
  if (format_of_path(input.path).encoding == encoding && unknown <= candidate.known + 1)
    return true;
  return candidate.parses ? unknown <= candidate.known : unknown + 1 < candidate.known;
}

struct Trial {
  const Schema* schema;
  Findings findings;
  std::optional<Entry> entry;
  std::vector<Leaf> tensors;

  int score() const {
    if (findings.has_errors()) return 0;
    return tensors.empty() ? 1 : 2;
  }
};

Trial try_reading(const Schema& schema, Encoding encoding, const ReadContext& context) {
  Trial trial = {&schema, Findings()};
  trial.findings.attempt([&] {
    trial.entry =
        read_encoded(schema, encoding, context.input.bytes(), context.reporting_to(trial.findings));
    trial.tensors = leaves(trial.entry->document.tree());
  });
  return trial;
}

[[noreturn]] void refuse_ambiguity(const std::vector<Trial>& trials) {
  std::vector<std::string> readings;
  for (const Trial& trial : trials) {
    const size_t more = trial.tensors.size() - 1;
    readings.push_back(fmt::format("{} ({}{})", trial.schema->name,
                                   trial.tensors[0].tensor.type().describe(),
                                   more == 0 ? "" : fmt::format(" and {} more", more)));
  }
  refuse(Rule::kAmbiguousFormat, {},
         fmt::format("the bytes read equally well as {}", fmt::join(readings, " and as ")),
         fmt::format("say which with --from, as in --from {}", trials[0].schema->name));
}

Trial best_by_validity(const std::vector<Candidate>& candidates, Encoding encoding,
                       const ReadContext& context) {
  std::vector<Trial> trials;
  for (const Candidate& candidate : candidates) {
    Trial trial = try_reading(*candidate.schema, encoding, context);
    if (!trials.empty() && trial.score() > trials[0].score()) trials.clear();
    if (trials.empty() || trial.score() == trials[0].score()) trials.push_back(std::move(trial));
  }
  if (trials[0].score() == 0) {
    return std::move(*std::ranges::max_element(trials, {}, [](const Trial& trial) {
      return trial.schema->message.value().explains_best;
    }));
  }
  for (const Trial& other : std::span(trials).subspan(1)) {
    if (!std::ranges::equal(trials[0].tensors, other.tensors, identical, &Leaf::tensor,
                            &Leaf::tensor)) {
      refuse_ambiguity(trials);
    }
  }
  return std::move(trials[0]);
}

}  // namespace

Entry read_decoded(const Schema& schema, Decoded decoded, const ReadContext& context) {
  Entry entry = {
      .document = read_message(schema, decoded, context), .schema = &schema, .was_message = true};
  if (decoded.is_self_contained) entry.message = std::move(decoded.message);
  return entry;
}

Entry read_encoded(const Schema& schema, Encoding encoding, Bytes bytes,
                   const ReadContext& context) {
  const auto decode = encoding == Encoding::kPb ? decode_binary : decode_text;
  return read_decoded(
      schema,
      decode(bytes, schema.message.value().prototype(), UnknownFields::kReport, context.findings),
      context);
}

void open_message(Encoding encoding, const ReadContext& context, Source& source) {
  std::vector<Candidate> candidates = {{source.format.schema}};
  if (source.format.schema == nullptr) {
    candidates = best_by_structure(encoding, context.input.bytes());
    if (!is_plausible(std::ranges::max(candidates, {}, &Candidate::known), encoding,
                      context.input)) {
      refuse(Rule::kUnknownFormat, {},
             "the content is in none of the formats that `tenvert formats` lists",
             "name its format with --from; for raw values, give --dtype and --shape");
    }
  }
  source.format.encoding = encoding;
  Trial best = best_by_validity(candidates, encoding, context);
  source.format.schema = best.schema;
  // Telling the schema took reading the message.
  source.read = [best = std::move(best)](const ReadOptions&, Findings& findings,
                                         const EntryVisitor& visit) {
    findings.merge(best.findings);
    yield_entry(std::nullopt, findings, visit, [&](Findings&) { return best.entry; });
  };
}

bool is_sound_message(Bytes bytes) {
  return std::ranges::any_of(
      best_by_structure(Encoding::kPb, bytes), [](const Candidate& candidate) {
        return candidate.parses && candidate.misfits == std::pair<size_t, size_t>(0, 0);
      });
}

}  // namespace tenvert
