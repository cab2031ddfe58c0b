#pragma once

#include <tensorflow/core/example/example.pb.h>

#include <string>
#include <vector>

#include "encoding/proto/draft.h"
#include "formats/tensorflow/features.h"

// Between features that libprotobuf has parsed, and their tensors.
namespace tenvert::tf {

// Rows of Examples, as read_examples gives them.
Document read_example_list(const google::protobuf::RepeatedPtrField<tensorflow::Example>& examples);
Document read_serialized_examples(std::vector<std::string> examples);

// The features of one Example: a Struct of [k] tensors.
Node read_features(const tensorflow::Features& features, Document& document);
void write_features(Draft& draft, const Node& tensors, tensorflow::Features& features,
                    Findings& findings);

}  // namespace tenvert::tf
