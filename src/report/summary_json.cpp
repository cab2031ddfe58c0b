#include <fmt/format.h>

#include "base/spool.h"
#include "encoding/json/writer.h"
#include "ops/distribution.h"
#include "report/signatures.h"
#include "report/summary.h"

namespace tenvert {
namespace {

void write_number(JsonWriter& json, const Scalar& value) {
  if (const auto* const integer = std::get_if<int64_t>(&value)) return json.number(*integer);
  if (const auto* const large = std::get_if<uint64_t>(&value)) return json.number(*large);
  json.number(to_double(value));
}

void write_statistics(JsonWriter& json, const Summarized& entry) {
  const Statistics statistics =
      entry.statistics && !is_text(entry.leaf.tensor.dtype()) ? *entry.statistics : Statistics();
  if (statistics.min && statistics.max) {
    write_number(json.key("min"), statistics.min->value);
    write_number(json.key("max"), statistics.max->value);
    json.key("mean").number(statistics.mean);
    json.key("std").number(statistics.std);
  } else {
    for (const char* key : {"min", "max", "mean", "std"}) json.key(key).null();
  }
  entry.statistics ? json.key("nan").number(statistics.nan) : json.key("nan").null();
  entry.statistics ? json.key("inf").number(statistics.infinite()) : json.key("inf").null();
}

void write_top(JsonWriter& json, const Tensor& tensor, size_t count) {
  for (const size_t position : top_positions(tensor, count)) {
    json.object([&] {
      json.key("index").shape(unravel(position, tensor.shape()));
      write_number(json.key("value"), element_at(measured_values(tensor), position));
    });
  }
}

void write_histogram(JsonWriter& json, const Histogram& bins) {
  json.key("edges").array([&] {
    for (size_t i = 0; !bins.counts.empty() && i <= bins.counts.size(); ++i)
      bins.exact ? json.raw(fmt::format("{}", bins.exact->edge(i))) : json.number(bins.edge(i));
  });
  json.key("counts").array([&] {
    for (const size_t count : bins.counts) json.number(count);
  });
}

void write_tensor(JsonWriter& json, const Summarized& entry, const SummaryOptions& options) {
  const Tensor& tensor = entry.leaf.tensor;
  json.key("path").string(entry.leaf.place.path);
  json.key("dtype").string(name_of(tensor.dtype()));
  json.key("shape").shape(entry.shape);
  json.key("count").number(tensor.count());
  json.key("bytes").number(tensor.nbytes());
  write_statistics(json, entry);
  if (entry.checksum) json.key("crc32").string(fmt::format("{:08x}", *entry.checksum));
  if (options.top > 0) json.key("top").array([&] { write_top(json, tensor, options.top); });
  if (options.histogram && entry.statistics) {
    json.key("histogram").object([&] {
      write_histogram(json, histogram(tensor, *entry.statistics, kFullHistogramBins));
    });
  }
}

}  // namespace

SharedBytes render_tensors_json(const Node& tree, const SummaryOptions& options) {
  Spool spool;
  const Sink sink = spool.sink();
  JsonWriter json(sink, JsonLayout::kReport);
  json.array([&] {
    for_each_terminal(tree, "", [&](const Node& node, const std::string& path) {
      const auto entry = summarize(node, path, options);
      if (entry) json.object([&] { write_tensor(json, *entry, options); });
    });
  });
  json.flush();
  return std::move(spool).finish();
}

void write_summary_json(const Verdict& verdict, const Summary& summary, Bytes tensors,
                        const Sink& sink) {
  JsonWriter json(sink, JsonLayout::kReport);
  json.object([&] {
    write_verdict_members(json, verdict);
    if (!summary.signatures.empty()) write_signatures_member(json, summary.signatures);
    json.key("tensors").raw(tensors);
    json.key("fields").array([&] {
      for (const auto& field : summary.fields) {
        json.object([&] {
          json.key("name").string(field.first);
          json.key("value").string(field.second);
        });
      }
    });
  });
  json.end_line();
  json.flush();
}

}  // namespace tenvert
