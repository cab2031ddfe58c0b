#pragma once

#include <vector>

#include "encoding/proto/draft.h"
#include "example.pb.h"
#include "formats/tensorflow/features.h"

// Between features that libprotobuf has parsed, and their tensors.
namespace tenvert::tf {

// Rows of Examples, as read_examples gives them.
Document read_example_list(const google::protobuf::RepeatedPtrField<pb::tf::Example>& examples);
void write_example(const RowEncoder& rows, size_t row, pb::tf::Example& example);

// The features of one Example: a Struct of [k] tensors.
Node read_features(const pb::tf::Features& features, Document& document);
void write_features(Draft& draft, const Node& tensors, pb::tf::Features& features,
                    Findings& findings);

}  // namespace tenvert::tf
