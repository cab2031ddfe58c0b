#include "base/output.h"
#include "base/text.h"
#include "cli/axis_options.h"
#include "cli/console.h"
#include "cli/input_file.h"
#include "cli/shared_options.h"
#include "encoding/json/node_writer.h"
#include "ops/edit/slice.h"
#include "ops/quantized/dequantize.h"
#include "pipeline/coverage.h"
#include "report/statistic.h"
#include "report/summary.h"
#include "tensor/picture.h"
#include "tensor/views.h"

namespace tenvert {
namespace {

void print_while_read(Bytes text) {
  print(text);
  if (reader_is_gone()) throw ClosedPipe();
}

bool has_rows(const Node& tree) {
  return any_terminal(tree, "", [](const Node& node, const Path& path) {
    return summarize(node, path, {.statistics = false}).has_value();
  });
}

bool is_cut(const Node& node) {
  return node.is<Unreadable>() && node.get<Unreadable>()->description &&
         node.get<Unreadable>()->why->rule == Rule::kTruncated;
}

// A file that is cut after its header has one fault, whichever of its tensors are wanted.
void report_cut(const Node& tree, Findings& findings) {
  std::optional<Finding> first;
  size_t count = 0;
  for_each_terminal(tree, "", [&](const Node& node, const Path& path) {
    if (!is_cut(node) || count++ > 0) return;
    first = *node.get<Unreadable>()->why;
    first->place = {path};
  });
  if (!first) return;
  if (count > 1) first->message += "; in all, " + counted(count, "tensor") + " are not whole";
  findings.add(std::move(*first));
}

// Labels count along the last axis, so a slice must leave that axis as it is.
void require_whole_last_axis(const Slice& slice, const Tensor& tensor, const Place& place) {
  if (tensor.ndim() == 0 || tensor.count() == 0) return;
  const auto length = static_cast<size_t>(tensor.shape().back());
  const Tensor indices({DType::kUint64, tensor.shape()},
                       [length](size_t first, size_t count, char* out) {
                         for (size_t i = 0; i < count; ++i)
                           store<uint64_t>(out + i * sizeof(uint64_t), (first + i) % length);
                       });
  const Tensor sliced = slice.apply(indices, place);
  if (sliced.count() == 0 || (sliced.ndim() > 0 && sliced.shape().back() == tensor.shape().back() &&
                              identical(strided_view(sliced, {sliced.shape().back()}, {0, {1}}),
                                        strided_view(indices, {sliced.shape().back()}, {0, {1}}))))
    return;
  throw UsageError("--labels names the whole last axis, and --slice changes that axis",
                   "slice only the axes before it");
}

struct InspectOptions {
  Texts files;
  SelectingOptions selecting;
  Text slice;
  Text tree;
  ListingOptions listing;
  SummaryOptions views;
  AxisOptions axis;
  bool json = false;
  ReadingOptions reading;

  void define(const Parser& parser) {
    parser.operands(files, "FILE", "Files of any format; - is standard input");
    selecting.define(parser);
    define_slice(parser, slice);
    parser.heading("Report");
    parser.flag("--tree", tree, "Group by path and fold layers; --tree=DEPTH stops there");
    listing.define(parser, "Largest first by a column, such as size or max; or by name");
    parser.heading("Values");
    axis.define(parser);
    parser.flag("--all", views.all_values, "Print every value");
    parser.number("--top", views.top, "Print the N largest values and their indices");
    parser.flag("--histogram", views.histogram, "Draw a labelled histogram");
    parser.flag("--image", views.image, "Draw a heat map or a picture");
    parser.flag("--checksum", views.checksum, "Show a CRC-32 of each tensor's values");
    parser.flag("!--no-stats", views.statistics, "Answer from the headers alone");
    parser.json(json);
    reading.define(parser);
  }

  // What is shown of a file. A tensor that cannot be read does not hide the others.
  Summary summarize(InputFile& file, const std::optional<Slice>& index,
                    const SummaryOptions& shown) const {
    Summary summary;
    if (file.model) summary.signatures = file.model->signatures;
    Document contents = read_all(file.source, {}, file.findings);
    summary.skipped = skipped_files(contents.unread);
    if (!file.usable()) return summary;
    report_cut(contents.root, file.findings);
    if (selecting.dequantize && !dequantize(contents, file.findings) && files.size() == 1)
      refuse_nothing_to_dequantize();
    Selection selection = selecting.parse();
    selection.observe(contents.root);
    selection.require_matches();
    warn_of_quantized(contents, selection, file.findings);
    blank_unselected(contents.root, selection);
    if (index || views.image) require_tensors(contents.root);
    transform_tensors(contents.root, "", [&](Tensor tensor, const Place& place) {
      if (index && !shown.labels.empty()) require_whole_last_axis(*index, tensor, place);
      if (index) tensor = index->apply(tensor, place);
      if (views.image) Picture::check(tensor, place);
      return tensor;
    });
    for_each_terminal(contents.root, "", [&](const Node& node, const Path& path) {
      if (node.is<Unreadable>() && !is_cut(node))
        file.findings.add(finding_of(*node.get<Unreadable>(), path));
    });
    axis.require_fit(contents.root, shown);
    summary.tree = std::move(contents.root);
    for (const Field& field : contents.fields) {
      if (field.kind == FieldKind::kSetting) continue;
      const auto* const parameters = std::get_if<Node>(&field.value);
      summary.fields.emplace_back(field.name,
                                  parameters != nullptr ? nested_text(*parameters) : field.text());
    }
    if (selection.picks()) summary.unasked_fields = summary.fields.size();
    // What is no tensor has no row, and is shown as a field.
    for_each_terminal(summary.tree, "", [&](const Node& node, const Path& path) {
      if (node.is<JsonText>())
        summary.fields.emplace_back(
            (node.standing == Standing::kSibling ? path : member_path(path, "rows")).text(),
            node.get<JsonText>()->text);
    });
    return summary;
  }

  SummaryOptions parse_views() const {
    if (json && (views.all_values || views.image)) {
      throw UsageError("--all and --image have no JSON form",
                       "for the values as JSON, use: tenvert convert FILE --to plain");
    }
    if (views.histogram && !views.statistics) throw UsageError("--no-stats excludes --histogram");
    SummaryOptions shown = views;
    shown.listing = listing.parse(summary_sort_keys());
    if (const auto& key = shown.listing.sort;
        key && !views.statistics && find_statistic(*key) != nullptr)
      throw UsageError("--no-stats excludes --sort " + *key);
    if (tree) shown.tree = tree->empty() ? SIZE_MAX : parse_positive("--tree", *tree);
    axis.apply(shown);
    if (tree && !shown.listing.is_default()) {
      throw UsageError("--tree excludes --sort and --limit",
                       "for a shorter tree, give a depth, as in --tree=2");
    }
    return shown;
  }

  Exit run() const {
    const SummaryOptions shown = parse_views();
    ReadOptions options = reading.parse(files);

    // Checking a whole file would undo the point of --no-stats.
    options.verify = views.statistics;
    const auto index = slice ? std::optional(Slice(*slice)) : std::nullopt;

    Exit status = Exit::kDone;
    bool follows_another = false;
    for (const std::string& path : files) {
      InputFile file(path, options, {}, InputFile::Wanted::kEither);
      Summary summary;
      file.attempt([&] { summary = summarize(file, index, shown); });
      try {
        if (json) {
          TensorsJson tensors;
          file.attempt([&] { tensors = render_tensors_json(summary.tree, shown); });
          write_summary_json(file.result(), summary, tensors, print_while_read);
        } else if (file.usable() || has_rows(summary.tree)) {
          if (std::exchange(follows_another, true)) print("\n");
          file.attempt([&] {
            write_summary(file.result(), summary, shown, output_style(), print_while_read);
          });
        }
      } catch (const ClosedPipe&) {
        // The other files still count for the exit status.
      }
      json ? file.print_trouble() : file.print_all();
      status = std::max(status, file.status());
    }
    return status;
  }
};

}  // namespace

constexpr Command kInspectCommand = {
    "inspect", "Summarize tensors",
    "tenvert inspect embeddings.npy\n"
    "tenvert inspect model.safetensors --tree\n"
    "tenvert inspect batch.npz --select image --slice 0 --image\n",
    define_with<InspectOptions>,
    "--select --slice --tree --sort --top --histogram --image --all --from --json"};

}  // namespace tenvert
