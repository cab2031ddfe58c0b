#pragma once

#include <model_config.pb.h>

#include "encoding/proto/decoded.h"
#include "models/triton/config.h"

namespace tenvert::triton {

using Config = inference::ModelConfig;

// A message within a config, which knows where its fields are.
class Section {
 public:
  Section(const Decoded& decoded, const Message& message, Path path = {})
      : decoded_(decoded), message_(message), path_(std::move(path)) {}

  // The place of a field. A missing field gets the place of the message's first field.
  Place place(std::string_view field) const;
  int size(std::string_view field) const;
  uint64_t number(std::string_view field) const;
  ModelConfig::PlacedText text(std::string_view field) const;
  Section section(std::string_view field, std::optional<int> index = std::nullopt) const;

  template <class Part>
  const Part& as() const {
    return static_cast<const Part&>(message_);
  }

 private:
  const FieldDescriptor& descriptor(std::string_view field) const;

  const Decoded& decoded_;
  const Message& message_;
  Path path_;
};

// Refuses a config that gives no signature.
ModelConfig describe(const Config& config, const Section& root);

// Why Triton would refuse the config, whatever its backend is and whatever lies beside it.
std::vector<Finding> find_faults(const Config& config, const Section& root);
// The part of find_faults() that is about dynamic and sequence batching.
void find_scheduling_faults(const Config& config, const Section& root, Findings& findings);

}  // namespace tenvert::triton
