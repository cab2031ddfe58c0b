#include "cli/formats.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "cli/command.h"
#include "cli/console.h"
#include "encoding/json/writer.h"
#include "formats/schema.h"
#include "formats/table.h"
#include "report/table.h"

namespace tenvert {
namespace {

using Names = std::vector<std::string_view>;

struct Listing {
  Names encodings;
  Names extensions;
  Names dtypes;
  std::string_view holds;
};

std::string_view describe(Layout layout) {
  if (layout <= Layout::kOptionalTensor) return "one tensor";
  if (layout == Layout::kSequence) return "a list of tensors";
  return layout <= Layout::kColumns ? "named tensors" : "a tree of tensors";
}

Listing list(const Schema& schema) {
  Listing listing = {.holds = describe(schema.capabilities.layout)};
  listing.extensions.assign(schema.extensions.begin(), std::ranges::find(schema.extensions, ""));
  for (const EncodingInfo& entry : all_encodings()) {
    if (!schema.has(entry.encoding)) continue;
    listing.encodings.push_back(entry.name);
    listing.extensions.insert(listing.extensions.end(), entry.extensions.begin(),
                              entry.extensions.end());
  }
  for (const DTypeInfo& entry : all_dtypes()) {
    if (schema.capabilities.dtypes.contains(entry.dtype)) listing.dtypes.push_back(entry.name);
  }
  return listing;
}

std::string describe_dtypes(DTypeSet dtypes) {
  Names extra;
  Names missing;
  Names held;
  for (const DTypeInfo& entry : all_dtypes()) {
    (dtypes.contains(entry.dtype) ? held : missing).push_back(entry.name);
    if ((dtypes - kBasicDTypes).contains(entry.dtype)) extra.push_back(entry.name);
  }
  if (missing.empty()) return "any dtype";
  if (!(kBasicDTypes - dtypes).empty() && held.size() <= missing.size())
    return fmt::format("{}", fmt::join(held, ", "));
  return missing.size() < extra.size()
             ? fmt::format("any dtype but {}", fmt::join(missing, ", "))
             : fmt::format("the basic dtypes, {}", fmt::join(extra, ", "));
}

std::string render_schema(const Schema& schema, const Style& style) {
  const size_t width = std::min<size_t>(style.width, 80);
  return fmt::format(
      "{}  {}\n{}{}", style.paint(Color::kBold, schema.name),
      style.paint(Color::kCyan, fmt::format("{}", fmt::join(encodings_or_extensions(schema), " "))),
      wrapped(schema.description, width, "    "),
      wrapped("Holds " + describe_contents(schema), width, "    "));
}

std::string render_schema_json(const Schema& schema) {
  const Listing listing = list(schema);
  return report_line([&](JsonWriter& json) {
    const auto write_names = [&](std::string_view key, const Names& names) {
      json.key(key).array([&] {
        for (const std::string_view name : names) json.string(name);
      });
    };
    json.key("name").string(schema.name);
    json.key("description").string(schema.description);
    json.key("holds").string(listing.holds);
    json.key("readable").boolean(true);  // every schema has a reader
    write_names("encodings", listing.encodings);
    write_names("extensions", listing.extensions);
    write_names("dtypes", listing.dtypes);
  });
}

Exit list_formats(bool json) {
  const Style& style = output_style();
  if (json) {
    for (const Schema* schema : all_schemas()) print(render_schema_json(*schema));
    return Exit::kDone;
  }
  for (const auto& [title, schemas] : schemas_by_purpose()) {
    print(style.paint(Color::kBold, fmt::format("{}:", title)) + "\n\n");
    for (const Schema* schema : schemas) print(render_schema(*schema, style));
    print("\n");
  }
  std::vector<Row> rows;
  for (const EncodingInfo& entry : all_encodings()) {
    rows.push_back(
        {{std::string(entry.name)}, {fmt::format("{}", fmt::join(entry.extensions, " "))}});
  }
  print(render_table({{"ENCODING"}, {"EXTENSIONS"}}, rows, style));
  print(fmt::format("\n{}", kFormatNotes));
  return Exit::kDone;
}

struct FormatsOptions {
  bool json = false;

  void define(const Parser& parser) { parser.json(json); }
  Exit run() const { return list_formats(json); }
};

}  // namespace

std::string describe_contents(const Schema& schema) {
  return fmt::format("{} of {}", describe(schema.capabilities.layout),
                     describe_dtypes(schema.capabilities.dtypes));
}

Names encodings_or_extensions(const Schema& schema) {
  const Listing listing = list(schema);
  return schema.has(Encoding::kOwn) ? listing.extensions : listing.encodings;
}

constexpr Command kFormatsCommand = {"formats", "List the formats and what each holds",
                                     "tenvert formats\n"
                                     "tenvert formats --json\n",
                                     define_with<FormatsOptions>, "--json"};

}  // namespace tenvert
