#include "formats/triton/triton.h"

#include <grpc_service.pb.h>

#include <algorithm>
#include <array>

#include "encoding/json/value.h"
#include "encoding/proto/text_walker.h"
#include "models/triton/description.h"

namespace tenvert {
namespace {

using triton::Config;
using ConfigReply = inference::ModelConfigResponse;

constexpr MessageType kConfig = {prototype_of<Config>};
constexpr MessageType kConfigReply = {prototype_of<ConfigReply>};

// Requests have a name, an input and parameters too, but none of these.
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
  return kTritonConfig.is_named_like(input.path);
}

Model model_of_config(const std::function<Decoded(Findings&)>& decode, Findings& findings) {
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
  const auto described =
      std::make_shared<const ModelConfig>(triton::describe(config, {decoded, config}));
  return {.signatures = {described->signature()}, .name = config.name(), .config = described};
}

Model read_config_text(Bytes text, Findings& findings) {
  const MessageType& type = has_config_fields(text, kConfigReply) ? kConfigReply : kConfig;
  return model_of_config([&](Findings& faults) { return decode_text(text, type, faults); },
                         findings);
}

// The gRPC reply wraps it.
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
  return model_of_config(
      [&](Findings& faults) { return decode_json(tree, config_within(reply), kConfig, faults); },
      findings);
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
