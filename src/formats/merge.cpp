#include "formats/merge.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/failure.h"
#include "base/text.h"
#include "formats/schema.h"

namespace tenvert {
namespace {

bool is_call(const Source& source) {
  return !source.name && std::ranges::none_of(
                             source.contents.documents,
                             [](const Document& document) { return document.role == Role::kData; });
}

Contents as_stream(std::vector<Source>& sources) {
  Contents stream = {{}, true};
  for (Source& source : sources)
    std::ranges::move(source.contents.documents, std::back_inserter(stream.documents));
  return stream;
}

class Merger {
 public:
  Merger(const Capacity& capacity, Findings& findings)
      : by_position_(capacity.positional || capacity.holds == Holds::kSequence),
        findings_(findings) {
    merged_.positional = capacity.positional;
    merged_.edited = true;
  }

  void add(const Source& source) {
    const std::vector<Document>& documents = source.contents.documents;
    for (const Document& document : documents) add_surroundings(document);
    Node node = documents.size() == 1 ? documents[0].payload() : source.contents.tree();
    const auto* const members = node.get<Struct>();
    if (source.name) {
      add_named(*source.name,
                members != nullptr && members->size() == 1 ? (*members)[0].node : node);
    } else if (merged_.positional && documents.size() == 1 && documents[0].positional) {
      std::ranges::copy(documents[0].root.get<List>()->items, std::back_inserter(items_));
    } else if (members != nullptr) {
      for (const Member& member : *members) add_named(member.name, member.node);
    } else {
      warn_of_own_name(source);
      by_position_ ? items_.push_back(std::move(node)) : add_named(source.stem, node);
    }
  }

  Document finish(Role role) && {
    merged_.role = role;
    if (merged_.positional) merged_.name = role == Role::kResponse ? "outputs" : "inputs";
    merged_.root = by_position_ ? Node{List{std::move(items_)}} : std::move(items_.at(0));
    return std::move(merged_);
  }

  // Named tensors gather in one struct, at the position of the first.
  Struct& named() {
    if (!named_position_) {
      named_position_ = items_.size();
      items_.push_back({Struct{}});
    }
    return std::get<Struct>(items_[*named_position_].value);
  }

 private:
  void add_named(const std::string& name, const Node& node) {
    if (!names_.insert(name).second) {
      throw Failure("two inputs are both called " + quote(name), "name each, as in a=FILE b=FILE");
    }
    named().push_back({name, node});
  }

  void warn_of_own_name(const Source& source) {
    const Document& first = source.contents.documents.at(0);
    if (first.positional || first.name.empty() || first.name == source.stem) return;
    findings_.warn(Rule::kLossy, {},
                   fmt::format("{} loses its own name, {}", quote(source.stem), quote(first.name)),
                   "to keep it, give the input as " + quote(first.name + "=FILE"));
  }

  void add_surroundings(const Document& document) {
    if (document.parameters && merged_.parameters) {
      findings_.warn(Rule::kLossy, {}, "several inputs have parameters, and the first are kept");
    } else if (document.parameters) {
      merged_.parameters = document.parameters;
    }
    for (const Field& field : document.fields) {
      const auto same = std::ranges::find_if(merged_.fields, [&](const Field& other) {
        return other.meaning == field.meaning && other.name == field.name &&
               (field.meaning != Meaning::kRequestedOutput || other.value == field.value);
      });
      if (same == merged_.fields.end()) {
        merged_.fields.push_back(field);
      } else if (same->value != field.value) {
        findings_.warn(Rule::kLossy, {},
                       "the inputs differ in " + field.label() + ", and the first is kept");
      }
    }
  }

  const bool by_position_;
  Findings& findings_;
  Document merged_;
  std::vector<Node> items_;
  std::optional<size_t> named_position_;
  std::set<std::string> names_;
};

}  // namespace

Contents merge(std::vector<Source> sources, Format target, Findings& findings) {
  if (sources.size() == 1 && !sources[0].name) return std::move(sources[0].contents);
  const Schema& schema = *target.schema;
  const bool holds_calls =
      target.encoding == Encoding::kJsonl || (schema.file && schema.file->records != nullptr);
  if (holds_calls && std::ranges::all_of(sources, is_call)) return as_stream(sources);
  Merger merger(schema.capacity, findings);
  for (const Source& source : sources) merger.add(source);
  if (!schema.capacity.positional && schema.capacity.holds != Holds::kSequence) merger.named();
  return {{std::move(merger).finish(schema.role)}};
}

}  // namespace tenvert
