// The formats that are only read. formats_test.cpp cuts those that are written.

#include "base/folders.h"
#include "base/mount.h"
#include "ops/compare/compare.h"
#include "ops/select.h"
#include "support/helpers.h"

namespace tenvert::test {
namespace {

struct CutFile {
  std::string name;    // in testdata
  std::string format;  // empty for an archive
  // For a file that is read through another, or needs the others of its folder.
  std::string opened;
  size_t step = 1;
};

// Empty if the file is refused.
std::optional<std::vector<Leaf>> tensors_in(Input input, const ReadOptions& options) {
  Findings findings;
  const Source source = identify(input, options, findings);
  if (findings.has_errors() || !source.read) return std::nullopt;
  Node tree = read_all(source, {}, findings).tree();
  report_unreadable(tree, findings);
  return findings.has_errors() ? std::nullopt : std::optional(compared_leaves(tree));
}

std::optional<std::vector<Leaf>> read_cut(const CutFile& file, Bytes bytes,
                                          const ReadOptions& options) {
  const std::filesystem::path path = TESTDATA "/" + file.name;
  if (file.opened.empty()) return tensors_in({path, fuzz::exact_input(bytes).content}, options);
  Mount::Files files;
  for (const std::string& name : list_folder(path.parent_path()))
    files[name] = open_input(path.parent_path() / name).content;
  files[path.filename()] = fuzz::exact_input(bytes).content;
  const Mount folder("cut", std::move(files));
  return tensors_in(open_input("cut/" + file.opened), options);
}

bool is_same_leaf(const Leaf& a, const Leaf& b) { return identical(a.tensor, b.tensor); }

}  // namespace

TEST_CASE("a read-only file cut at any length is refused, or holds the same tensors") {
  // Within this, a file may have lost its magic, and reach its reader only by --from.
  constexpr size_t kHeaderSize = 64;
  const std::vector<CutFile> files = {
      {"torch/views.pt", "torch"},
      {"torch/legacy-5.pt", "torch"},
      {"gguf/plain.gguf", "gguf"},
      {"pictures/ramp.jpg", "jpeg"},
      {"tflite/rare.tflite", "tflite"},
      {"flax/state.msgpack", "flax"},
      {"flax/chunked.msgpack", "flax"},
      {"pickles/arrays.joblib", "pickle"},
      {"pickles/zlib.joblib", "pickle"},
      {"tf-saved/old.ckpt", "tf-checkpoint"},
      {"tf-saved/sliced/model.index", "tf-checkpoint", "model.index"},
      {"tf-saved/sliced/model.data-00001-of-00002", "tf-checkpoint", "model.index"},
      {"tf-saved/graph.pb", "tf-graph"},
      {"dcp/ranks/.metadata", "dcp", ".metadata"},
      {"dcp/ranks/__0_0.distcp", "dcp", ".metadata"},
      {"hdf5/model.keras", "keras"},
      {"tf-saved/bundle.tar"},
      // Each reading starts a process.
      {.name = "hdf5/layouts.h5", .format = "hdf5", .step = 61},
  };
  for (const CutFile& file : files) {
    INFO(file.name);
    const Input whole = open_input(TESTDATA "/" + file.name);
    const std::vector<Leaf> sound = read_cut(file, whole.bytes(), {}).value_or(std::vector<Leaf>());
    REQUIRE(!sound.empty());
    const auto check = [&](size_t length, const ReadOptions& options) {
      const auto cut = read_cut(file, whole.bytes().substr(0, length), options);
      if (!cut) return;
      // Nothing says how many nodes a graph has.
      const size_t count =
          file.format == "tf-graph" ? std::min(cut->size(), sound.size()) : sound.size();
      CHECK_MESSAGE(std::ranges::equal(*cut, std::span(sound).first(count), is_same_leaf),
                    "cut at ", length);
    };
    for (size_t lost = 1; lost <= whole.bytes().size(); lost += file.step)
      check(whole.bytes().size() - lost, {});
    for (size_t length = 0; !file.format.empty() && length < kHeaderSize; ++length)
      check(length, {parse_format(file.format)});
  }
}

TEST_CASE("a zip archive that is shorter than an end record is not read past its end") {
  const Input input = {"-", fuzz::exact_input("PK\3\4abcdPK\5\6").content};
  CHECK(!tensors_in(input, {parse_format("npz")}));
}

}  // namespace tenvert::test
