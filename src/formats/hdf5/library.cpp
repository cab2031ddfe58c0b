#include "formats/hdf5/library.h"

#include <algorithm>
#include "findings/finding.h"
#include "formats/hdf5/reader.h"

// These stubs replace libhdf5's plugin loader, so that neither the loader nor dlopen is linked.
extern "C" const void* H5PL_load(int /*type*/, const void* /*key*/) { return nullptr; }
extern "C" int H5PL_term_package() { return 0; }

namespace tenvert::hdf5 {
namespace {

// The driver claims this size, so that a cut file still opens.
constexpr haddr_t kEndless = haddr_t{1} << 62;

struct FileImage {
  H5FD_t file;
  Bytes bytes;
  haddr_t end;
  // While this pointer is set, a read of values is recorded there instead of being done.
  Extent* located;
  haddr_t least_end;
};
constinit FileImage image = {};

herr_t read_image(H5FD_t* /*file*/, H5FD_mem_t kind, hid_t /*transfer*/, haddr_t offset,
                  size_t size, void* out) {
  if (image.located != nullptr && kind == H5FD_MEM_DRAW) {
    image.located->offset = offset;
    image.located->size = size;
    return 0;
  }
  if (offset > image.bytes.size()) return -1;
  char* const start = static_cast<char*>(out);
  const size_t found = image.bytes.copy(start, size, offset);
  // The library reads ahead at a header, perhaps past the end of a cut file.
  if (found < size && kind != H5FD_MEM_OHDR && kind != H5FD_MEM_LHEAP) return -1;
  std::fill(start + found, start + size, '\0');
  return 0;
}

// A writer in SWMR mode keeps the file readable, but updates its stated size only at the end.
bool is_open_for_swmr(Bytes file) {
  constexpr size_t kVersionAt = 8;
  constexpr size_t kFlagsAt = 11;
  constexpr int kSwmrWrite = 4;
  const Bytes superblock = file.substr(find_superblock(file).value_or(0));
  return superblock.size() > kFlagsAt && superblock[kVersionAt] == 3 &&
         (superblock[kFlagsAt] & kSwmrWrite) != 0;
}

hid_t register_driver() {
  H5FD_class_t driver = {};
  driver.name = "tenvert";
  driver.maxaddr = kEndless;
  driver.fc_degree = H5F_CLOSE_WEAK;
  driver.open = [](const char*, unsigned, hid_t, haddr_t) { return &image.file; };
  driver.close = [](H5FD_t*) { return 0; };
  driver.get_eoa = [](const H5FD_t*, H5FD_mem_t) { return std::max(image.end, image.least_end); };
  driver.set_eoa = [](H5FD_t*, H5FD_mem_t, haddr_t end) {
    image.end = end;
    return 0;
  };
  driver.get_eof = [](const H5FD_t*, H5FD_mem_t) { return kEndless; };
  driver.read = read_image;
  driver.write = [](H5FD_t*, H5FD_mem_t, hid_t, haddr_t, size_t, const void*) { return -1; };
  return checked(H5FDregister(&driver));
}

}  // namespace

void refuse_failed_call() {
  std::string cause;
  const auto keep_innermost = [](unsigned depth, const H5E_error2_t* error, void* kept) {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(kept) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, &cause);
  for (const Bytes newer : {"bad version number for layout", "bad version number for datatype",
                            "unknown datatype class"}) {
    if (!cause.starts_with(newer)) continue;
    refuse(
        Rule::kUnread, {},
        "it has a layout or a type of a later HDF5 than 1.10, which tenvert reads (" + cause + ")",
        "save it again with h5py's default libver, or with libver=('earliest', 'v110')");
  }
  if (cause.starts_with("file is already open for write")) {
    refuse(Rule::kCorrupt, {}, "the program that writes this file has not closed it",
           "wait for it to end; if it has crashed, run h5clear -s on the file");
  }
  refuse_damaged({}, "libhdf5 cannot read it: " + cause);
}

hid_t open_image(Bytes bytes) {
  // For the chunks that the library decodes.
  constexpr size_t kCacheSlots = 10007;
  constexpr size_t kCacheBytes = size_t{32} << 20;
  image.bytes = bytes;
  image.least_end = is_open_for_swmr(bytes) ? bytes.size() : 0;
  checked(H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr));
  // Without this link type, not even a soft link can lead through an external link.
  checked(H5Lunregister(H5L_TYPE_EXTERNAL));
  // The property list stays open, since closing it would clear libhdf5's account of a failure.
  const hid_t access = checked(H5Pcreate(H5P_FILE_ACCESS));
  checked(H5Pset_driver(access, register_driver(), nullptr));
  checked(H5Pset_cache(access, 0, kCacheSlots, kCacheBytes, 1));
  return H5Fopen("/", H5F_ACC_RDONLY, access);
}

size_t stated_size() { return image.end; }

std::optional<Extent> locate_whole(hid_t dataset) {
  const haddr_t offset = H5Dget_offset(dataset);
  // The library adds the user block even to the address that stands for none.
  if (offset == HADDR_UNDEF || offset - image.file.base_addr == HADDR_UNDEF) return std::nullopt;
  return Extent{.offset = offset, .size = H5Dget_storage_size(dataset)};
}

// H5Dget_chunk_info would go through the whole index for each chunk.
std::optional<Extent> locate_chunk(hid_t dataset, const hsize_t* corner) {
  Extent extent = {};
  uint32_t skipped = 0;
  char unused = 0;
  image.located = &extent;
  const herr_t status = H5Dread_chunk(dataset, H5P_DEFAULT, corner, &skipped, &unused);
  image.located = nullptr;
  extent.skipped = skipped;
  return status < 0 ? std::nullopt : std::optional(extent);
}

}  // namespace tenvert::hdf5
