#include <algorithm>

#include "base/text.h"
#include "document/row_index.h"
#include "encoding/proto/wire.h"
#include "formats/tensorflow/features.h"
#include "tensor/views.h"

namespace tenvert::tf {
namespace {

struct FeatureSource {
  std::string name;
  Tensor values;
  std::shared_ptr<const Ragged::Nesting> nesting;  // null for a tensor
  size_t row_size;

  // Where a row's values are. The row must have values.
  std::pair<size_t, size_t> extent(size_t row) const {
    if (!nesting) return std::pair(row * row_size, (row + 1) * row_size);
    const size_t index = nesting->find_row(row).value();
    std::pair range(index, index + 1);
    for (const std::vector<size_t>& ends : nesting->ends) {
      const auto start_of = [&](size_t list) { return list == 0 ? 0 : ends[list - 1]; };
      range = {start_of(range.first), start_of(range.second)};
    }
    return range;
  }
};

// A Feature: field 1, 2 or 3, by the dtype, around the list.
std::string feature_of(const Tensor& values, size_t first, size_t count) {
  Buffer scratch;
  std::string list;
  std::string feature;
  if (is_text(values.dtype())) {
    for (const Bytes text : values.read_as<Bytes>(first, count, scratch))
      append_length_record(list, 1, text);
    append_length_record(feature, 1, list);
    return feature;
  }
  const bool is_real = values.dtype() == DType::kFloat32;
  std::string run(is_real ? values.read(first, count, scratch) : Bytes());
  if (!is_real) {
    for (const uint64_t number : values.read_as<uint64_t>(first, count, scratch))
      append_varint(run, number);
  }
  if (count > 0) append_length_record(list, 1, run);
  append_length_record(feature, is_real ? 2 : 3, list);
  return feature;
}

struct FeatureTable {
  size_t rows;
  std::vector<FeatureSource> features;
  RowIndex index;
};

FeatureTable feature_table(const Node& columns, Findings& findings) {
  if (!columns.is<Struct>()) {
    refuse(Rule::kLossy, {}, "the features of an Example have names, and these values have none",
           "name them, as in NAME=FILE");
  }
  const size_t rows = holds_values(columns) ? common_row_count(columns) : 1;
  std::vector<FeatureSource> features;
  for_each_terminal(columns, "", [&](const Node& column, const Path& path) {
    const auto* const ragged = column.get<Ragged>();
    const Tensor* const values = column.values();
    if (values == nullptr) return;
    if (!is_utf8(path.text())) refuse(Rule::kLossy, {path}, "a feature's name must be UTF-8");
    features.push_back({path.text(), *values, ragged != nullptr ? ragged->nesting : nullptr,
                        values->count() / rows});
    if ((ragged != nullptr ? ragged->shape() : values->shape()).size() > 2) {
      findings.warn(Rule::kLossy, {path, column.offset},
                    "a feature is a flat list, so each row's shape is lost",
                    "the model restores it with the shape of its FixedLenFeature");
    }
  });
  std::ranges::sort(features, {}, &FeatureSource::name);
  if (const auto duplicate = std::ranges::adjacent_find(features, {}, &FeatureSource::name);
      duplicate != features.end()) {
    refuse(Rule::kLossy, {duplicate->name},
           "two features would both be named " + quote(duplicate->name), "rename one of them");
  }
  std::vector<const Ragged::Nesting*> nestings(features.size());
  std::ranges::transform(features, nestings.begin(),
                         [](const FeatureSource& feature) { return feature.nesting.get(); });
  return {rows, std::move(features), RowIndex(nestings)};
}

}  // namespace

std::vector<Leaf> example_features(const Node& tensors, Findings& findings) {
  const FeatureTable table = feature_table(as_one_row(tensors), findings);
  std::vector<Leaf> features;
  table.index.for_each_in(0, [&](size_t column) {
    const FeatureSource& feature = table.features[column];
    const auto [first, end] = feature.extent(0);
    features.push_back({{feature.name},
                        strided_view(feature.values, {static_cast<int64_t>(end - first)},
                                     {static_cast<int64_t>(first), {1}})});
  });
  return features;
}

RowEncoder write_examples(const Node& columns, Findings& findings) {
  FeatureTable table = feature_table(columns, findings);
  return {table.rows,
          [features = std::move(table.features), index = std::move(table.index)](size_t row) {
            std::string pairs;
            std::string pair;
            index.for_each_in(row, [&](size_t column) {
              const FeatureSource& feature = features[column];
              const auto [first, end] = feature.extent(row);
              pair.clear();
              append_length_record(pair, 1, feature.name);
              append_length_record(pair, 2, feature_of(feature.values, first, end - first));
              append_length_record(pairs, 1, pair);
            });
            std::string example;
            append_length_record(example, 1, pairs);
            return example;
          }};
}

}  // namespace tenvert::tf
