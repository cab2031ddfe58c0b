#include "base/output.h"
#include "cli/console.h"
#include "cli/loading.h"
#include "ops/select.h"
#include "ops/slice.h"

#include "tensor/picture.h"

namespace tenvert {
namespace {

Summary summarize_file(const Contents& contents, const Arguments& arguments,
                       const std::optional<Slice>& slice) {
  Summary summary = {contents.tree()};
  const PathSet selected = select_paths({&summary.tree, 1}, arguments.select);
  for (Leaf& leaf : leaves(summary.tree)) {
    if (!arguments.select.empty() && !selected.contains(leaf.place.path)) continue;
    if (slice) leaf.tensor = slice->apply(leaf.tensor, leaf.place);
    if (arguments.summary.image) Picture::check(leaf.tensor, leaf.place);
    summary.tensors.push_back(summarize(std::move(leaf), arguments.summary));
  }
  for (size_t i = 0; i < contents.documents.size(); ++i) {
    for (const Field& field : contents.documents[i].fields) {
      summary.fields.emplace_back(member_path(contents.prefix(i), field.label()), field.value);
    }
  }
  return summary;
}

void print_while_read(Bytes text) {
  print(text);
  if (reader_is_gone()) throw ClosedPipe();
}

void print_summary(const Loaded& file, const Summary& summary, const Arguments& arguments) {
  try {
    write_summary(file.verdict(), summary, arguments.summary, output_style(), print_while_read);
  } catch (const ClosedPipe&) {
    // The other files still count for the exit status.
    return;
  }
}

}  // namespace

Exit inspect_command(const Arguments& arguments) {
  if (arguments.json && (arguments.summary.all_values || arguments.summary.image)) {
    throw Failure("--all and --image have no JSON form",
                  "for the values as JSON, use: tenvert convert FILE --to plain");
  }
  ReadOptions options = read_options(arguments);
  options.models = true;
  // Checking a whole file would undo the point of --no-stats.
  options.verify = arguments.summary.statistics;
  const auto slice = arguments.slice ? std::optional(Slice(*arguments.slice)) : std::nullopt;
  Exit status = Exit::kDone;
  bool follows_another = false;
  for (const std::string& path : arguments.operands) {
    Loaded file(path, options);
    Summary summary;
    file.attempt([&] { summary = summarize_file(file.reading.contents, arguments, slice); });
    if (file.reading.model) summary.signatures = file.reading.model->signatures;
    if (!arguments.json) {
      file.attempt([&] {
        if (std::exchange(follows_another, true)) print("\n");
        print_summary(file, summary, arguments);
      });
      print_findings(file.verdict());

    } else {
      print(render_summary_json(file.verdict(), summary, arguments.summary));
    }
    file.print_trouble();
    status = std::max(status, file.status());
  }
  return status;
}

}  // namespace tenvert
