#include "cli/comparing.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <utility>

#include "base/folders.h"
#include "base/natural_order.h"
#include "base/text.h"
#include "document/marks.h"
#include "ops/quantized/dequantize.h"
#include "pipeline/diff.h"
#include "pipeline/folder_policy.h"
#include "pipeline/value_places.h"
#include "report/difference_findings.h"

namespace tenvert {
namespace {

struct InFile {
  const Difference* difference;
  Path path;  // within the file
};

// Reads the file once more, since a comparison keeps no offsets.
void report_in(InputFile& file, std::span<const InFile> differences, const ComparisonPlan& plan,
               const std::string& reference) {
  if (std::ranges::all_of(
          differences, [](const InFile& one) { return one.difference->status == Status::kEqual; }))
    return;
  Node tree;
  Findings faults(plan.ignored);
  file.attempt([&] { tree = read_all(file.source, {.keeps_ragged = true}, faults).root; });
  // All the tensors of a broken file are missing, which follows from its fault.
  if (!file.source.read || faults.has_errors()) return;
  Trail trail(file.source.json);
  for (const auto& [difference, path] : differences) {
    report_difference(
        *difference, plan.tolerance, reference,
        [&, &at = path](std::optional<size_t> position) {
          return trail.place_in(tree, at, position);
        },
        file.findings);
  }
}

void report_metadata(std::span<const MetadataChange> changes, Selection selection,
                     const std::string& reference, Findings& findings) {
  for (const MetadataChange& change : changes) selection.observe_path(change.name);
  const auto shown = [](const std::optional<std::string>& text) {
    return text ? quote(*text) : "none";
  };
  for (const auto& [name, a, b] : changes) {
    if (selection.excludes(name)) continue;
    findings.warn(
        Rule::kDiffers, {name},
        a || b ? "found " + shown(a) + ", but " + reference + " has " + shown(b)
               : "this file differs from that in " + reference,
        Hint("if this metadata may change, add {}", Option{Flag::kExclude, escaped_glob(name)}));
  }
}

// The files of a folder, by the names that they have in its paths.
std::map<std::string, std::string> files_by_member(const std::string& folder,
                                                   const ReadOptions& options) {
  std::map<std::string, std::string> files;
  for (const FolderFile& file : survey_folder(folder, options)) {
    if (file.kind != FolderFile::Kind::kTensors && file.kind != FolderFile::Kind::kTable) continue;
    const std::string path = std::filesystem::path(folder) / file.name;
    files[file.name] = path;
    files.emplace(std::filesystem::path(without_compression(file.name)).replace_extension(), path);
  }
  return files;
}

// The first step of a path, and the rest.
std::pair<std::string, Path> split_first(const Path& path) {
  const std::vector<Path::Segment> segments = path.segments();
  if (segments.empty() || !std::holds_alternative<std::string>(segments[0])) return {"", path};
  Path rest;
  for (const Path::Segment& segment : std::span(segments).subspan(1)) rest = {rest, segment};
  return {std::get<std::string>(segments[0]), rest};
}

}  // namespace

void CriteriaOptions::define(const Parser& parser) {
  parser.heading("Comparing");
  parser.number("--atol", atol, "The absolute tolerance");
  parser.number("--rtol", rtol, "The tolerance relative to B");
  parser.number("--min-cosine", min_cosine, "Compare each tensor by its cosine with B");
  parser.number("--max-rel-l2", max_rel_l2, "Compare it by the norm of A - B over that of B");
  parser.flag("--ignore-dtype", ignore_dtype, "Compare the values of different dtypes");
}

bool CriteriaOptions::is_given() const {
  const Tolerance given = parse();
  return given.is_stated || given.uses_metrics() || ignore_dtype;
}

Tolerance CriteriaOptions::parse() const {
  if (min_cosine > 1)
    throw UsageError("--min-cosine cannot be over 1",
                     "equal tensors have a cosine of 1; try 0.999");
  Tolerance all = {.ignore_dtype = ignore_dtype};
  if (!std::isnan(atol)) all.atol = atol;
  if (!std::isnan(rtol)) all.rtol = rtol;
  all.is_stated = !std::isnan(atol) || !std::isnan(rtol);
  if (!std::isnan(min_cosine)) all.min_cosine = min_cosine;
  if (!std::isnan(max_rel_l2)) all.max_rel_l2 = max_rel_l2;
  return all;
}

FileComparison::FileComparison(const std::string& a, const std::string& b, ComparisonPlan plan)
    : plan_(std::move(plan)),
      inputs{InputFile(a, plan_.reading, plan_.ignored),
             InputFile(b, plan_.reading, plan_.ignored)} {
  const Access access = {.keeps_ragged = true, .whole_folder = is_folder(a) && is_folder(b)};
  std::array<DiffSide, 2> sides;
  for (size_t i = 0; i < sides.size(); ++i) {
    InputFile& file = inputs[i];
    sides[i] = {{}, file.source.format.schema, &file.findings};
    file.attempt([&] { sides[i].document = read_all(file.source, access, file.findings); });
    if (!file.source.read) file.findings.report_ignored_cause();
    if (plan_.reading.message) mark_empty_messages(sides[i].document.root);
  }
  if (plan_.dequantizes && inputs[0].usable() && inputs[1].usable()) {
    const bool in_a = dequantize(sides[0].document, inputs[0].findings);
    if (!dequantize(sides[1].document, inputs[1].findings) && !in_a)
      inputs[0].attempt(refuse_nothing_to_dequantize);
  }
  const std::array scaled = {scaled_dtypes(sides[0].document), scaled_dtypes(sides[1].document)};
  // Before the selection, so that a glob means the same tensors on both sides.
  inputs[0].attempt_if_usable([&] {
    plan_.renames.apply_against(sides[0].document, sides[1].document);
    plan_.renames.warn_of_unmatched(inputs[0].findings);
  });
  if (inputs[1].usable())
    inputs[0].attempt_if_usable([&] {
      comparison = diff(std::move(sides), plan_.selection, plan_.tolerance, plan_.pairing);
    });
  if (!comparison) return;
  warn_of_other_norms(comparison->tensors, inputs[0].findings);
  comparison->lacks_scales = std::ranges::any_of(comparison->tensors, [&](const Difference& one) {
    return one.status != Status::kEqual &&
           ((one.a && scaled[0].contains(one.a->dtype())) ||
            (one.b && scaled[1].contains(one.b->dtype()))) &&
           ((one.a && one.b) || plan_.pairing.by == PairBy::kValues);
  });
}

std::vector<FileResult> FileComparison::results(bool strict) {
  auto& [a, b] = inputs;
  std::array<std::map<std::string, std::string>, 2> files;
  if (comparison && is_folder(a.path()) && is_folder(b.path()))
    files = {files_by_member(a.path(), plan_.reading), files_by_member(b.path(), plan_.reading)};
  std::map<std::string, std::vector<InFile>, NaturalOrder> by_member;
  std::vector<InFile> of_whole;
  for (const Difference& difference :
       comparison ? std::span(comparison->tensors) : std::span<Difference>()) {
    auto [member, rest] = split_first(difference.path);
    files[0].contains(member) || files[1].contains(member)
        ? by_member[member].push_back({&difference, std::move(rest)})
        : of_whole.push_back({&difference, difference.path});
  }

  std::vector<FileResult> all;
  for (const auto& [member, differences] : by_member) {
    const bool is_paired = files[0].contains(member) && files[1].contains(member);
    const size_t side = files[0].contains(member) ? 0 : 1;
    InputFile file(files[side].at(member), plan_.reading);
    // Faults in reading the file are reported for the folder.
    file.findings = Findings(plan_.ignored);
    is_paired ? report_in(file, differences, plan_, display_name(files[1].at(member)))
              : report_unpaired(inputs[1 - side].path(), file.findings);
    all.push_back(file.result(strict));
  }
  report_in(a, of_whole, plan_, display_name(b.path()));
  if (comparison)
    report_metadata(comparison->metadata, plan_.selection, display_name(b.path()), a.findings);
  if (comparison && std::ranges::all_of(comparison->tensors, &Difference::is_excused))
    a.findings.error(Rule::kEmptyInput, {}, "there is no tensor to compare");
  const auto has_news = [](const InputFile& file) {
    return file.failure() || !file.findings.all().empty();
  };
  // A counts as valid only if it was compared.
  if (has_news(a) || (comparison && (all.empty() || !of_whole.empty())))
    all.push_back(a.result(strict));
  if (has_news(b)) all.push_back(b.result(strict));
  if (comparison) all.front().skipped = comparison->skipped;
  return all;
}

void report_unpaired(const std::string& other_folder, Findings& findings) {
  findings.error(Rule::kDiffers, {}, "this file has no counterpart in " + quote(other_folder));
}

}  // namespace tenvert
