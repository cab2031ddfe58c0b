#include "formats/triton/triton.h"

#include <grpc_service.pb.h>

#include <algorithm>
#include <array>
#include <span>

#include "encoding/json/value.h"
#include "encoding/proto/text_walker.h"
#include "models/triton/description.h"
#include "models/triton/layout.h"
#include "models/triton/templates.h"

namespace tenvert {
namespace {

using triton::Config;
using ConfigReply = inference::ModelConfigResponse;

constexpr MessageType kConfig = {prototype_of<Config>};
constexpr MessageType kConfigReply = {prototype_of<ConfigReply>};

// Requests have a name, an input and parameters too, but none of these fields.
bool has_config_fields(Bytes text, const MessageType& type) {
  constexpr auto kDistinctive = std::to_array<std::string_view>(
      {"platform", "backend", "max_batch_size", "data_type", "dims", "ensemble_scheduling"});
  bool found = false;
  walk_text(text.substr(0, size_t{64} << 10), type,
            {.known_field = [&](const FieldDescriptor& field) {
              found = found || std::ranges::count(kDistinctive, field.name()) > 0;
            }});
  return found;
}

bool probe_config_text(const Input& input, const ReadOptions& /*options*/) {
  const Bytes text = input.bytes();
  if (looks_like_text_proto(text) &&
      (has_config_fields(text, kConfig) || has_config_fields(text, kConfigReply))) {
    return true;
  }
  return kTritonConfig.is_named_like(input.path) || is_config_path(input.path);
}

ModelConfig decode_config(const std::function<Decoded(Findings&)>& decode, Findings& findings) {
  Findings faults;
  const Decoded decoded = decode(faults);
  for (Finding fault : faults.all()) {
    if (fault.rule == Rule::kUnknownField) {
      fault.help = fault.help.then(
          {"if a newer Triton has it, add {}", Option{Flag::kIgnore, "unknown-field"}});
    }
    findings.add(std::move(fault));
  }
  const Message& message = *decoded.message;
  const Config& config = message.GetDescriptor() == Config::descriptor()
                             ? static_cast<const Config&>(message)
                             : static_cast<const ConfigReply&>(message).config();
  return triton::describe(config, {decoded, config});
}

Model model_of_config(ModelConfig config) {
  const auto shared = std::make_shared<const ModelConfig>(std::move(config));
  return {.signatures = {shared->signature()}, .name = shared->name.text, .config = shared};
}

Model read_config_text(Bytes text, Findings& findings) {
  const UnfilledTemplates templates = find_templates(text);
  const std::vector<Finding>& unfilled = templates.all.all();
  if (templates.breaks_syntax) {
    for (const Finding& finding : std::span(unfilled).first(unfilled.size() - 1))
      findings.add(finding);
    throw DataError(unfilled.back());
  }
  const MessageType& type = has_config_fields(text, kConfigReply) ? kConfigReply : kConfig;
  ModelConfig config =
      decode_config([&](Findings& faults) { return decode_text(text, type, faults); }, findings);
  config.faults.insert(config.faults.end(), unfilled.begin(), unfilled.end());
  return model_of_config(std::move(config));
}

// A gRPC reply wraps the config.
const JsonValue& config_within(const JsonValue& reply) {
  const JsonValue* const inner = reply.find("config");
  return inner != nullptr && reply.members().size() == 1 ? *inner : reply;
}

bool is_config_json(const JsonValue& reply) {
  const JsonValue& config = config_within(reply);
  const JsonValue* const inputs = config.find("input");
  // Numbers there are data, saved with a note of the backend that they are for.
  if (inputs == nullptr || inputs->is_run()) return false;
  return config.find("max_batch_size") != nullptr || config.find("maxBatchSize") != nullptr ||
         config.find("backend") != nullptr || config.find("platform") != nullptr;
}

Model read_config_json(JsonTree& tree, const JsonValue& reply, Findings& findings) {
  return model_of_config(decode_config(
      [&](Findings& faults) { return decode_json(tree, config_within(reply), kConfig, faults); },
      findings));
}

}  // namespace

constexpr Schema kTritonConfig = {
    .name = "triton-config",
    .description = "a Triton model configuration",
    .extensions = {kConfigFile},
    .is_likely = probe_config_text,
    .fits_json = is_config_json,
    .model = ModelCodec{read_config_text, read_config_json, kConfigFile},
};

}  // namespace tenvert
