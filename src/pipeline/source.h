#pragma once

#include <functional>
#include <memory>

#include "encoding/proto/attachments.h"
#include "formats/schema.h"

namespace tenvert {

// A document as a source yields it, with where it came from.
struct Entry {
  Document document;
  const Schema* schema = nullptr;  // null if the entry was not read from a file
  std::optional<size_t> index;     // in a file that is a list of documents
  bool was_message = false;
  bool was_value = false;  // the rows were google.protobuf.Values, whose objects are maps
  // The message that the document was read from, until an edit makes the two differ. With the
  // message, a change of encoding can skip the document.
  std::shared_ptr<Message> message;
  Attachments borrowed;  // the values of that message
  // A lone message of a schema whose messages are rows.
  bool is_one_row = false;
  size_t first_row = 0;  // of a batch
  const LogCodec::Call* logged_call = nullptr;
  bool is_lines = false;    // the rows are the lines of the file
  size_t payload_size = 0;  // of the binary data after the JSON

  bool has_bare_numbers = false;  // the file states no dtypes; set by `convert`

  // Whether the file's writer chose the order of the names. A proto's map has no order.
  bool keeps_order() const {
    if (was_value) return false;
    return schema == nullptr || !(schema->keeps_no_order || (was_message && !schema->lists_names));
  }
  bool is_users() const { return schema != nullptr && schema->is_users(); }
  Path prefix() const { return index ? item_path("", *index) : Path(); }
};

// The findings are the entry's own, with paths that start at the entry. After an error, the
// document may be partial and hold Invalid nodes.
using EntryVisitor = std::function<void(Entry, Findings&)>;

// How a command takes the documents of a file. The access does not change what the documents hold.
struct Access {
  // Rows that only change their encoding need not be tensors.
  enum class RowsAsText { kNever, kOfMessages, kAlways };

  RowsAsText rows_as_text = RowsAsText::kNever;
  // A file of rows may come as several documents, so that memory stays bounded.
  bool in_batches = false;
  // Ragged rows keep their faults, which are otherwise reported.
  bool keeps_ragged = false;
  // A model's folder gives its other tensor files too.
  bool whole_folder = false;
};

// An identified file. The Input must outlive the Source.
struct Source {
  using Read = std::function<void(Access, Findings&, const EntryVisitor&)>;

  Format format;  // as far as it was detected
  bool is_list = false;
  bool is_split = false;         // the documents of the list are the steps of one body
  Bytes json;                    // the text that node offsets point into, if JSON
  bool is_given_dtypes = false;  // by the reading options
  // Where a second value starts, in a file that is named as if it held one.
  std::optional<size_t> second_value;
  // Reads the documents one at a time, and may run again. Empty if the format is unknown.
  Read read;
  // Set if the file is a model.
  std::function<Model(Findings&)> read_model;
  // Set if the model is a Triton config. Gives only what the config's text states.
  std::function<Model(Findings&)> read_config;
  // Set for a JSON object that is read as `plain` only because it fits no schema.
  std::optional<Finding> fits_no_schema;
  bool is_other_json = false;  // and nothing in the JSON looks like a request
};

// Unwraps the input, in place. Bad data becomes findings.
Source identify(Input& input, const ReadOptions& options, Findings& findings);

// A whole file as one document, whose tree has every tensor. A list of documents is a List.
Document read_all(const Source& source, Access access, Findings& findings);

// For the kinds of source: runs `read` for the document at `index`, and passes on its entry.
void yield_entry(std::optional<size_t> index, Findings& findings, const EntryVisitor& visit,
                 const std::function<std::optional<Entry>(Findings&)>& read);

}  // namespace tenvert
