// The options that several commands have. Each `parse` throws UsageError.
#pragma once

#include "cli/command.h"
#include "ops/select.h"
#include "pipeline/checks.h"
#include "pipeline/list_writer.h"
#include "report/order.h"

namespace tenvert {

struct ProtoOptions {
  Texts protos, import_paths;
  Text type;

  void define(const Parser& parser);
  // The schema `message`; null without --proto.
  std::shared_ptr<const Schema> load(Role side) const;
};

struct ReadingOptions {
  Text from, shape, header, empty_rows, side;
  Texts dtype;
  ProtoOptions proto;

  void define(const Parser& parser);
  ReadOptions parse(const Texts& operands) const;
};

struct SelectingOptions {
  Texts select, exclude;
  bool dequantize = false;

  void define(const Parser& parser);
  Selection parse() const { return Selection(select, exclude); }
};

struct ListingOptions {
  Text sort, limit;

  void define(const Parser& parser, const char* sort_description);
  RowOrder parse(std::span<const std::string_view> keys) const;
};

struct WritingOptions {
  Text output, to, values, call;
  Texts set;
  bool pretty = false;
  bool compress = false;

  void define(const Parser& parser);
  std::string path() const { return output.value_or("-"); }
  bool is_folder() const { return path().ends_with('/'); }
  // The schema is still null if it depends on the input. `message` is that of --proto, or null.
  Target parse(const Schema* message, bool is_for_server) const;
  // Rejects the options for requests when -o DIR/ writes a file for each tensor.
  void require_no_request(bool is_checked_as_one, Format format) const;
  void deliver(const Emitter& emit) const;

 private:
  mutable std::optional<size_t> header_length_;
};

struct CheckingOptions {
  Text signature, signature_name, max_size, server;
  Texts expect, range;
  bool strict = false;
  bool finite = false;

  void define(const Parser& parser);
  // Reads the model.
  Checks parse(EnumSet<Rule> ignored = {}) const;
};

// Parses a size such as "1.5MiB", "10 MB" or "2000".
size_t parse_size(std::string_view option, std::string_view text);
size_t parse_positive(std::string_view option, std::string_view text);
EnumSet<Rule> parse_rules(const Texts& ids);
void define_server(const Parser& parser, Text& server);
void define_rename(const Parser& parser, Texts& rename);
void define_slice(const Parser& parser, Text& slice);
void define_signature_name(const Parser& parser, Text& name);

}  // namespace tenvert
