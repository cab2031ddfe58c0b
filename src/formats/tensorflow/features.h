// The features of Examples as columns. They go to and from the wire directly, since a file holds
// millions of them, and libprotobuf would make four objects of each.
#pragma once

#include "formats/schema.h"

namespace tenvert::tf {

inline constexpr DTypeSet kFeatureDTypes = {DType::kInt64, DType::kFloat32, DType::kString,
                                            DType::kBytes};

// A Struct of [N, k] tensors or ragged columns, by name. Refuses bytes that are no Example.
Document read_examples(const MessageRows& examples);

// An Example for each row. Refuses what is not named columns of one length.
RowEncoder write_examples(const Node& columns, Findings& findings);
// The same for tensors that are one Example: the values of each feature, by name.
std::vector<Leaf> example_features(const Node& tensors, Findings& findings);

}  // namespace tenvert::tf
