#include <fmt/format.h>

#include "base/spool.h"
#include "encoding/json/writer.h"
#include "ops/stats/distribution.h"
#include "report/index_rows.h"
#include "report/signatures.h"
#include "report/statistic.h"
#include "report/summary.h"

namespace tenvert {
namespace {

void write_number(JsonWriter& json, const Scalar& value) {
  if (const auto* const integer = std::get_if<int64_t>(&value)) return json.number(*integer);
  if (const auto* const large = std::get_if<uint64_t>(&value)) return json.number(*large);
  json.number(to_double(value));
}

void write_statistics(JsonWriter& json, const Statistics* statistics) {
  for (const Statistic& statistic : all_statistics()) {
    const auto value = statistics != nullptr ? statistic.of(*statistics) : std::nullopt;
    value ? write_number(json.key(statistic.key), *value) : json.key(statistic.key).null();
  }
}

void write_top(JsonWriter& json, const Tensor& tensor, std::span<const size_t> positions,
               std::span<const std::string> labels) {
  json.key("top").array([&] {
    for (const size_t position : positions) {
      json.object([&] {
        json.key("index").shape(unravel(position, tensor.shape()));
        write_number(json.key("value"), element_at(measured_values(tensor), position));
        if (!labels.empty()) json.key("label").string(labels[position % labels.size()]);
      });
    }
  });
}

// Returns the statistics of the whole tensor.
Statistics write_indices(JsonWriter& json, const Tensor& tensor, size_t axis,
                         const SummaryOptions& options, std::span<const std::string> labels) {
  const auto write_index = [&](size_t index, const Statistics& statistics) {
    json.object([&] {
      json.key("index").number(index);
      if (!labels.empty() && axis + 1 == tensor.ndim()) json.key("label").string(labels[index]);
      json.key("count").number(statistics.finite + statistics.nan + statistics.infinite());
      write_statistics(json, &statistics);
      if (options.top > 0)
        write_top(json, tensor, top_positions_at(tensor, axis, index, options.top), labels);
    });
  };
  Statistics whole;
  json.key("per").array(
      [&] { whole = list_indices(tensor, axis, options.per.value().listing, {}, write_index); });
  return whole;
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

void write_tensor(JsonWriter& json, const TensorSummary& entry, const SummaryOptions& options) {
  json.key("path").string(entry.place.path.text());
  json.key("dtype");
  entry.dtype ? json.string(name_of(*entry.dtype)) : json.null();
  json.key("shape").shape(entry.shape);
  json.key("count").number(entry.count);
  json.key("bytes");
  entry.tensor ? json.number(entry.tensor->nbytes()) : json.null();
  if (entry.stored) {
    json.key("stored").string(entry.stored->type);
    json.key("stored_bytes").number(entry.stored->nbytes);
  }
  if (!entry.tensor) return write_statistics(json, nullptr);
  const Tensor& tensor = *entry.tensor;
  const auto labels =
      std::span(options.labels).first(entry.takes(options.labels) ? options.labels.size() : 0);
  const auto axis = options.per ? entry.axis(options.per->axis) : std::nullopt;
  const std::optional<Statistics> whole = axis ? write_indices(json, tensor, *axis, options, labels)
                                          : options.per ? statistics(tensor)
                                                        : entry.statistics;
  // The statistics of text are those of its lengths, which are not reported.
  const Statistics of_text;
  write_statistics(json, !whole ? nullptr : is_text(tensor.dtype()) ? &of_text : &*whole);
  if (entry.checksum) json.key("crc32").string(fmt::format("{:08x}", *entry.checksum));
  if (options.top > 0 && !axis) write_top(json, tensor, top_positions(tensor, options.top), labels);
  if (options.histogram && whole) {
    json.key("histogram").object([&] {
      write_histogram(json, histogram(tensor, *whole, kFullHistogramBins));
    });
  }
}

void write_group(JsonWriter& json, const GroupRow& group, bool has_statistics) {
  const Totals& totals = group.totals;
  json.key("path").string(group.path);
  json.key("depth").number(group.depth + 1);
  json.key("repeats").number(group.repeats);
  json.key("tensors").number(totals.all.tensors);
  json.key("count").number(totals.all.elements);
  json.key("bytes").number(totals.all.bytes);
  for (const auto& [key, count] :
       {std::pair("with_nan", totals.with_nan), std::pair("with_inf", totals.with_inf),
        std::pair("all_zero", totals.all_zero)}) {
    has_statistics ? json.key(key).number(count) : json.key(key).null();
  }
}

}  // namespace

TensorsJson render_tensors_json(const Node& tree, const SummaryOptions& options) {
  Spool spool;
  const Sink sink = spool.sink();
  JsonWriter json(sink, JsonLayout::kReport);
  Groups groups;
  // The pass along an axis gives the statistics of the whole too.
  SummaryOptions ahead = options;
  if (options.per) ahead.statistics = false;
  json.array([&] {
    summarize_all(
        tree, ahead,
        [&](const TensorSummary& entry) {
          if (options.tree) groups.add(entry);
        },
        [&](const TensorSummary& entry) {
          json.object([&] { write_tensor(json, entry, options); });
        });
  });
  json.flush();
  TensorsJson rendered = {std::move(spool).finish()};
  if (!options.tree) return rendered;
  rendered.groups = emit_to_string([&](const Sink& out) {
    JsonWriter writer(out, JsonLayout::kReport);
    writer.array([&] {
      for (const GroupRow& group : std::move(groups).rows(*options.tree))
        writer.object([&] { write_group(writer, group, options.statistics); });
    });
    writer.flush();
  });
  return rendered;
}

void write_summary_json(const FileResult& result, const Summary& summary,
                        const TensorsJson& rendered, const Sink& sink) {
  JsonWriter json(sink, JsonLayout::kReport);
  json.object([&] {
    write_result_members(json, result);
    if (!summary.skipped.empty()) write_skipped(json, summary.skipped);
    if (!summary.signatures.empty()) write_signatures_member(json, summary.signatures);
    json.key("tensors").raw(rendered.tensors.view);
    if (rendered.groups) json.key("groups").raw(*rendered.groups);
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
