#pragma once

#include "formats/hdf5/library.h"

namespace tenvert::hdf5 {

// Describes the datasets and attributes of one file. Values that libhdf5 must decode are sent ahead
// in records of their own. For all other values, only the place in the file is sent.
class Survey {
 public:
  Survey(size_t file_size, const Sink& sink);

  // These methods return a record without its path, or refuse.
  Record dataset(hid_t dataset);
  Record attribute(hid_t attribute);

 private:
  void spend(size_t bytes);
  void send_items(std::string items, hid_t type, hid_t space, const ItemType& item);
  void send_dataset(hid_t dataset, hid_t type, hid_t space, const Record& record);
  void send_chunks(hid_t dataset, hid_t space, hid_t settings, const Record& record);

  const Sink& sink_;
  size_t bytes_left_;
  size_t gaps_left_;
  size_t text_size_ = 0;  // of the dataset or attribute at hand
};

}  // namespace tenvert::hdf5
