// The numbers of the fields in TFLite's tables.
#pragma once

namespace tenvert::tflite {

struct ModelField {
  enum { kOperatorCodes = 1, kSubgraphs, kDescription, kBuffers, kMetadata = 6, kSignatures };
};
struct SubgraphField {
  enum { kTensors, kInputs, kOutputs, kOperators, kName };
};
struct TensorField {
  enum {
    kShape,
    kType,
    kBuffer,
    kName,
    kQuantization,
    kSparsity = 6,
    kShapeSignature,
    kHasRank,
    kExternalBuffer = 10
  };
};
struct BufferField {
  enum { kData, kOffset, kSize };
};
struct QuantizationField {
  enum { kScales = 2, kZeroPoints, kDetailsType, kAxis = 6 };
};
struct SparsityField {
  enum { kOrder, kBlockAxes, kLevels };
};
struct LevelField {
  enum { kIsSparse, kSize, kSegmentsType, kSegments, kIndicesType, kIndices };
};
struct OperatorField {
  enum { kCode, kInputs, kOutputs, kOptions = 4, kCustomData, kCustomOffset = 9, kCustomSize };
};
struct OperatorCodeField {
  enum { kCustomName = 1 };
};
struct MetadataField {
  enum { kName, kBuffer };
};
struct SignatureField {
  enum { kInputs, kOutputs, kName, kSubgraph = 4 };
};
struct AliasField {
  enum { kName, kTensor };
};

}  // namespace tenvert::tflite
