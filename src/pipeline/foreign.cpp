#include "pipeline/foreign.h"

#include <algorithm>
#include <array>

#include "base/folders.h"
#include "base/text.h"
#include "containers/tfrecord.h"
#include "findings/finding.h"
#include "pipeline/detect_message.h"

namespace tenvert {
namespace {

using namespace std::string_view_literals;

struct ForeignKind {
  std::string_view what;
  std::string_view help;
};

constexpr size_t kNearStart = SIZE_MAX;
constexpr size_t kNearStartSize = 512;

struct ForeignMagic {
  std::string_view magic;
  ForeignKind kind;
  size_t offset = 0;  // of the magic, or kNearStart
  // What the file starts with, since a later magic alone may be the content of a string.
  std::string_view start;
};

struct ForeignName {
  std::string_view ending;
  ForeignKind kind;
  std::string_view neighbour;  // the extension of a file with the same stem, if that must exist
};

constexpr std::string_view kSaveArrays =
    "load it with its own library, and save the arrays with numpy.savez";
constexpr std::string_view kUseOriginal =
    "use the model that it was made from, or export that to ONNX or safetensors";
constexpr std::string_view kSaveTable =
    "load it with pandas or pyarrow, and save it as CSV, as JSON Lines or with numpy.savez";
constexpr std::string_view kSaveAsPng = "save it as PNG or JPEG, or send its bytes as NAME=@FILE";
constexpr std::string_view kDecodeMedia =
    "decode it and save the samples with numpy.save, or send its bytes as NAME=@FILE";
constexpr std::string_view kNoTensors = "it holds no tensors; check that you meant this file";

constexpr ForeignKind kUtf16 = {
    "UTF-16 text",
    "save it as UTF-8, as with iconv -f UTF-16 -t UTF-8; in PowerShell, > writes UTF-16"};
constexpr ForeignKind kUtf32 = {"UTF-32 text", "save it as UTF-8"};
constexpr ForeignKind kWebPage = {
    "a web page", "the download probably failed; check the address and your access"};
constexpr ForeignKind kMatlab = {
    "a MATLAB file", "load it with scipy.io.loadmat, and save the arrays with numpy.savez"};
constexpr ForeignKind kTensorRt = {"a TensorRT engine", kUseOriginal};
constexpr ForeignKind kCoreMl = {"a Core ML model", kUseOriginal};
constexpr ForeignKind kGgml = {"a GGML model, which came before GGUF",
                               "convert it to GGUF with llama.cpp's script"};
constexpr ForeignKind kNetCdf = {"a classic NetCDF file",
                                 "make it NetCDF-4, which is HDF5, with nccopy -k nc4"};
constexpr ForeignKind kZarr = {"a Zarr store",
                               "load it with zarr.open, and save the arrays with numpy.savez"};
constexpr ForeignKind kOrbax = {"an Orbax checkpoint",
                                "restore it with orbax.checkpoint, and save it with "
                                "flax.serialization.to_bytes or safetensors"};
constexpr ForeignKind kPaddle = {"a PaddlePaddle model", "export it to ONNX with paddle2onnx"};
constexpr ForeignKind kIdx = {"an IDX file, as of MNIST", kSaveArrays};

// clang-format off
constexpr std::array kForeignTexts = std::to_array<ForeignMagic>({
    {kLfsPointer, {"a Git LFS pointer, not the file that it stands for", "run git lfs pull"}},
    {"HTTP/", {"an HTTP reply with its headers", "save the body alone; leave out curl's -i"}},
    {"<!DOCTYPE", kWebPage}, {"<!doctype", kWebPage}, {"<html", kWebPage},
    {"<net ", {"an OpenVINO model", kUseOriginal}, kNearStart, "<"},
    {"<PMML", {"a PMML model", kUseOriginal}, kNearStart, "<"},
    {"<?xml", {"XML", kNoTensors}},
    {"7767517\n", {"an ncnn model", kUseOriginal}},
    {"tree\nversion=", {"a LightGBM model", kUseOriginal}},
    {"%%MatrixMarket", {"a Matrix Market file", kSaveArrays}},
    {"SIMPLE  =", {"a FITS file", kSaveArrays}},
    {"NRRD000", {"an NRRD volume", kSaveArrays}},
    {"%PDF-", {"a PDF document", kNoTensors}},
});

constexpr std::array kForeignBinaries = std::to_array<ForeignMagic>({
    {"\x1f\x8b", {"compressed with gzip twice, or a damaged gzip file",
                  "unpack it, as in: gunzip -c FILE | tenvert inspect -"}},
    {"]\0\0"sv, {"compressed with LZMA", "unpack it, as in: xz -dc FILE | tenvert inspect -"}},
    {"7z\xbc\xaf", {"a 7-Zip archive", "unpack it first"}},
    {"Rar!\x1a", {"a RAR archive", "unpack it first"}},
    {"\xff\xfe\0\0"sv, kUtf32}, {"\0\0\xfe\xff"sv, kUtf32},
    {"\xff\xfe", kUtf16}, {"\xfe\xff", kUtf16},
    {"{\0"sv, kUtf16}, {"[\0"sv, kUtf16}, {"\0{\0"sv, kUtf16}, {"\0[\0"sv, kUtf16},
    {"ZF0x", {"a compressed file of joblib before 0.10", "load it with joblib, and dump it again"}},
    // Tables and records.
    {"PAR1", {"a Parquet file", kSaveTable}},
    {"ARROW1", {"an Arrow file", kSaveTable}},
    {"FEA1", {"a Feather file, as of Arrow", kSaveTable}},
    {"\0\x10\0\0\0"sv, {"an Arrow stream", kSaveTable}, 7, "\xff\xff\xff\xff"},
    {"ORC", {"an ORC file", kSaveTable}},
    {"Obj\x01", {"an Avro file", kSaveTable}},
    {"SQLite format 3", {"an SQLite database", kSaveTable}},
    {"\xde\xc0\xef\xbe", {"an LMDB database", kSaveArrays}, 16, "\0\0"sv},
    {"\n#\xd7\xce", {"a RecordIO file, as of MXNet and SageMaker", kSaveArrays}},
    {"\x83\xafp\xd1", {"a Riegeli or ArrayRecord file", kSaveArrays}},
    {"\x1a\rbrain.Event:", {"a TensorBoard log", "open it with TensorBoard"}, 21},
    // Arrays.
    {"MATLAB 7.3", {"a MATLAB file of version 7.3",
                    "add --from hdf5 to read it as it is stored, with each array transposed"}},
    {"MATLAB 5.0", kMatlab},
    {"CDF\x01", kNetCdf}, {"CDF\x02", kNetCdf}, {"CDF\x05", kNetCdf},
    {"\x0e\x03\x13\x01", {"an HDF4 file", "convert it with h4toh5"}},
    {"GRIB", {"a GRIB file", kSaveArrays}},
    {"RDX", {"an R data file", kSaveArrays}}, {"X\n\0\0\0"sv, {"an R data file", kSaveArrays}},
    {"\0\0\x08\x01\0"sv, kIdx}, {"\0\0\x08\x03\0"sv, kIdx},
    {"n+1\0"sv, {"a NIfTI volume", kSaveArrays}, 344, "\x5c\x01"},
    {"DICM\2\0"sv, {"a DICOM image", kSaveArrays}, 128},
    {"\x0c\xdb:*", kOrbax}, {"\x0c\xdb \xde", kOrbax},
    // Models.
    {"ftrt", kTensorRt}, {"ptrt", kTensorRt},
    {"ET12", {"an ExecuTorch program", kUseOriginal}, 4},
    {"ORTM", {"an ONNX Runtime model in its own format", kUseOriginal}, 4},
    {"LITERTLM", {"a LiteRT-LM bundle", kUseOriginal}},
    {"lmgg", kGgml}, {"fmgg", kGgml}, {"tjgg", kGgml},
    {"\x12\x01\0\0\0\0\0\0"sv, {"MXNet's parameters", kSaveArrays}},
    {"CBM1", {"a CatBoost model", kUseOriginal}},
    {"{L\0\0\0"sv, {"an XGBoost model", kUseOriginal}}, {"binf", {"an XGBoost model", kUseOriginal}},
    {"\xba\x16O/", {"a fastText model", kSaveArrays}},
    {"RKNN", {"an RKNN model", kUseOriginal}},
    {"\n\x05<unk>\x15", {"a SentencePiece tokenizer", kNoTensors}, kNearStart, "\n"},
    // Media.
    {"GIF87a", {"a GIF picture", kSaveAsPng}}, {"GIF89a", {"a GIF picture", kSaveAsPng}},
    {"II*\0"sv, {"a TIFF picture", kSaveAsPng}}, {"MM\0*"sv, {"a TIFF picture", kSaveAsPng}},
    {"\0\0\0\0"sv, {"a BMP picture", kSaveAsPng}, 6, "BM"},
    {"v/1\x01", {"an OpenEXR picture", kSaveArrays}},
    {"WEBPVP8", {"a WebP picture", kSaveAsPng}, 8, "RIFF"},
    {"ftypheic", {"a HEIC picture", kSaveAsPng}, 4, "\0\0"sv},
    {"ftypavif", {"an AVIF picture", kSaveAsPng}, 4, "\0\0"sv},
    {"ftyp", {"an MP4 video or sound", kDecodeMedia}, 4, "\0\0"sv},
    {"\x1a" "E\xdf\xa3", {"a Matroska or WebM video", kDecodeMedia}},
    {"AVI ", {"an AVI video", kDecodeMedia}, 8, "RIFF"},
    {"WAVE", {"a WAV sound", kDecodeMedia}, 8, "RIFF"},
    {"fLaC", {"a FLAC sound", kDecodeMedia}},
    {"OggS", {"an Ogg sound", kDecodeMedia}},
    {"ID3", {"an MP3 sound", kDecodeMedia}},
    {"\177ELF", {"a program or a library", kNoTensors}},
});

constexpr std::array kForeignNames = std::to_array<ForeignName>({
    {".mlmodel", kCoreMl},
    {".engine", kTensorRt}, {".plan", kTensorRt}, {".trt", kTensorRt},
    {".bin", {"the weights of an OpenVINO model", kUseOriginal}, ".xml"},
    {".bin", {"the weights of an ncnn model", kUseOriginal}, ".param"},
    {".caffemodel", {"a Caffe model", "export it to ONNX, or read it with its caffe.proto"}},
    {".pdmodel", kPaddle}, {".pdiparams", kPaddle},
    {".weights", {"Darknet's weights", kUseOriginal}},
    {".t7", {"a Torch7 file", kSaveArrays}},
    {".mnn", {"an MNN model", kUseOriginal}},
    {".mindir", {"a MindSpore model", kUseOriginal}},
    {".faiss", {"a Faiss index", kSaveArrays}},
    {".ark", {"a Kaldi archive", kSaveArrays}},
    {".lance", {"a Lance file", kSaveTable}},
    {".arrow", {"an Arrow stream", kSaveTable}},
    {".mat", kMatlab},
    {".mp3", {"an MP3 sound", kDecodeMedia}},
});

constexpr std::array kForeignFolders = std::to_array<ForeignName>({
    {"_CHECKPOINT_METADATA", kOrbax}, {"manifest.ocdbt", kOrbax}, {"_METADATA", kOrbax},
    {".zgroup", kZarr}, {".zarray", kZarr}, {"zarr.json", kZarr},
    {"Data/com.apple.CoreML", kCoreMl}, {"coremldata.bin", kCoreMl},
});
// clang-format on

[[noreturn]] void refuse_kind(const ForeignKind& kind) {
  refuse(Rule::kUnknownFormat, {}, "this is " + std::string(kind.what), kind.help);
}

bool has_foreign_magic(Bytes bytes, const ForeignMagic& row) {
  if (!bytes.starts_with(row.start)) return false;
  if (row.offset == kNearStart)
    return bytes.substr(0, kNearStartSize).find(row.magic) != Bytes::npos;
  return bytes.size() >= row.offset && bytes.substr(row.offset).starts_with(row.magic);
}

}  // namespace

void refuse_foreign_file(const Input& input) {
  constexpr size_t kRecordHeaderSize = 12;
  const Bytes bytes = input.bytes();
  for (const ForeignMagic& row : kForeignTexts) {
    if (has_foreign_magic(bytes, row) && !starts_with_record(bytes)) refuse_kind(row.kind);
  }
  // A table's first cell, a record's length or a message's first field may spell short magic bytes.
  if (looks_like_text(bytes)) return;
  for (const ForeignMagic& row : kForeignBinaries) {
    if (has_foreign_magic(bytes, row) &&
        (row.offset >= kRecordHeaderSize || !starts_with_record(bytes)) &&
        !is_canonical_message(bytes))
      refuse_kind(row.kind);
  }
}

void refuse_foreign_name(const Input& input) {
  const std::string_view path = without_compression(input.path);
  const std::string name = lowercase(path);
  for (const auto& [ending, kind, neighbour] : kForeignNames) {
    if (name.ends_with(ending) &&
        (neighbour.empty() || is_file(std::filesystem::path(path).replace_extension(neighbour))) &&
        !looks_like_text(input.bytes()) && !starts_with_record(input.bytes()) &&
        !is_canonical_message(input.bytes()))
      refuse_kind(kind);
  }
}

void refuse_foreign_folder(const std::filesystem::path& folder) {
  for (const ForeignName& row : kForeignFolders) {
    if (path_exists(folder / row.ending)) refuse_kind(row.kind);
  }
  // Other programs have an attributes.json too.
  if (const auto attributes = folder / "attributes.json"; is_file(attributes)) {
    const Input input = open_input(attributes);
    const auto has = [&](Bytes key) { return input.bytes().find(key) != Bytes::npos; };
    if (has(R"("n5")") || (has(R"("blockSize")") && has(R"("dataType")")))
      refuse_kind({"an N5 store", kSaveArrays});
  }
}

void name_foreign_content(const std::filesystem::path& folder) {
  constexpr size_t kMostTried = 100;
  std::vector<std::string> names = files_below(folder);
  std::ranges::sort(names);
  names.resize(std::min(names.size(), kMostTried));
  for (std::filesystem::path name : names) {
    try {
      const Input input = is_file(folder / name) ? open_input(folder / name) : Input();
      refuse_foreign_file(input);
      refuse_foreign_name(input);
      for (name = name.parent_path(); !name.empty(); name = name.parent_path())
        refuse_foreign_folder(folder / name);
    } catch (DataError& found) {
      found.finding.message.replace(0, "this"sv.size(),
                                    "the folder has no tensor file; " + quote(name.string()));
      throw;
    }
  }
}

}  // namespace tenvert
