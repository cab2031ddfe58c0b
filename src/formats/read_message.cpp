#include "formats/read_message.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <google/protobuf/message.h>

#include <algorithm>

#include "encoding/proto/survey.h"
#include "encoding/proto/text_walker.h"
#include "formats/message_io.h"
#include "formats/table.h"
#include "formats/tensorflow/tensorflow.h"

namespace tenvert {
namespace {

struct Candidate {
  const Schema* schema;
  std::pair<size_t, size_t> demerits;  // strangers, then oddities
  size_t known;
  bool parses;
};

Candidate assess(const Schema& schema, Encoding encoding, Bytes bytes) {
  const Descriptor& type = *schema.message->prototype().GetDescriptor();
  if (encoding == Encoding::kTxtpb) {
    const TextSurvey survey = survey_text(bytes, type);
    return {&schema, {survey.known == 0 ? SIZE_MAX : survey.strangers, 0}, survey.known, true};
  }
  const WireSurvey survey = survey_wire(bytes, type);
  const int usual = schema.message->usual_field;
  const size_t strangers = survey.strangers + (usual != 0 && !survey.has_top_field(usual) ? 1 : 0);
  return {&schema,
          {survey.known == 0 ? SIZE_MAX : strangers, survey.oddities},
          survey.known,
          !survey.fault};
}

std::vector<Candidate> best_by_structure(Encoding encoding, Bytes bytes) {
  std::vector<Candidate> candidates;
  for (const Schema* schema : all_schemas()) {
    if (schema->message) candidates.push_back(assess(*schema, encoding, bytes));
  }
  const auto least = std::ranges::min(candidates, {}, &Candidate::demerits).demerits;
  std::erase_if(candidates,
                [&](const Candidate& candidate) { return candidate.demerits != least; });
  return candidates;
}

bool is_plausible(const Candidate& candidate, Encoding encoding, const Input& input) {
  const size_t strangers = candidate.demerits.first;
  if (candidate.known == 0) return false;
  if (format_of_path(input.path).encoding == encoding && strangers <= candidate.known + 1)
    return true;
  return candidate.parses ? strangers <= candidate.known : strangers + 1 < candidate.known;
}

struct Trial {
  const Schema* schema;
  Findings findings;
  std::optional<Document> document;
  std::vector<Leaf> tensors;

  int merit() const {
    if (findings.has_errors()) return 0;
    return tensors.empty() ? 1 : 2;
  }
};

Document read_as(const Schema& schema, Encoding encoding, const ReadContext& context) {
  const auto decode = encoding == Encoding::kPb ? decode_binary : decode_text;
  Decoded decoded = decode(context.input.bytes(), schema.message->prototype(),
                           UnknownFields::kReport, context.findings);
  return read_message(schema, decoded, context);
}

Trial try_reading(const Schema& schema, Encoding encoding, const ReadContext& context) {
  Trial trial = {&schema, Findings()};
  trial.findings.attempt([&] {
    trial.document = read_as(schema, encoding, {context.input, context.options, trial.findings});
    trial.tensors = leaves(trial.document->tree());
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
    if (!trials.empty() && trial.merit() > trials[0].merit()) trials.clear();
    if (trials.empty() || trial.merit() == trials[0].merit()) trials.push_back(std::move(trial));
  }
  // As a Vertex shape, TensorFlow's would be nonsense, and so would the findings.
  const auto tf = std::ranges::find(trials, &kTf, &Trial::schema);
  if (trials[0].merit() == 0) return std::move(tf != trials.end() ? *tf : trials[0]);
  for (const Trial& other : std::span(trials).subspan(1)) {
    if (!std::ranges::equal(trials[0].tensors, other.tensors, identical, &Leaf::tensor,
                            &Leaf::tensor)) {
      refuse_ambiguity(trials);
    }
  }
  return std::move(trials[0]);
}

}  // namespace

void read_message_file(Encoding encoding, const ReadContext& context, Reading& reading) {
  if (reading.format.schema != nullptr) {
    reading.format.encoding = encoding;
    reading.contents.documents.push_back(read_as(*reading.format.schema, encoding, context));
    return;
  }
  const std::vector<Candidate> candidates = best_by_structure(encoding, context.input.bytes());
  if (!is_plausible(std::ranges::max(candidates, {}, &Candidate::known), encoding, context.input)) {
    refuse(Rule::kUnknownFormat, {},
           "the content is in none of the formats that `tenvert formats` lists",
           "name its format with --from; for raw values, give --dtype and --shape");
  }
  reading.format.encoding = encoding;
  Trial best = best_by_validity(candidates, encoding, context);
  reading.format.schema = best.schema;
  context.findings.merge(best.findings);
  if (best.document) reading.contents.documents.push_back(std::move(*best.document));
}

bool is_sound_message(Bytes bytes) {
  return std::ranges::any_of(
      best_by_structure(Encoding::kPb, bytes), [](const Candidate& candidate) {
        return candidate.parses && candidate.demerits == std::pair<size_t, size_t>(0, 0);
      });
}

}  // namespace tenvert
