#include "models/changes.h"

#include <algorithm>

#include "base/text.h"
#include "models/signature_changes.h"
#include "models/signature_check.h"
#include "models/triton/config.h"

namespace tenvert {
namespace {

// A report does not say whether its lone signature has a name that requests use.
bool may_be_called_by_name(const Model& model) {
  return model.is_called_by_name() ||
         (model.format == "signature" && !model.signatures[0].name.empty());
}

// A folder's name is left out, since two copies of one model lie in different folders.
const std::string& stated_name(const Model& model) {
  return model.config ? model.config->name.text : model.name;
}

// Changes in sequence batching and in streaming.
void compare_scheduling(const Signature& old, const Signature& now, std::vector<Change>& changes) {
  if (!old.states_scheduling || !now.states_scheduling) return;
  if (old.sequences != now.sequences) {
    if (now.sequences == Signature::Sequences::kNamed) {
      changes.push_back({"sequence_batching", "each request must now name its sequence",
                         "send the parameters sequence_id and sequence_start, and one row"});
    } else {
      changes.push_back({"sequence_batching", "a request no longer needs to name a sequence"});
      if (old.sequences == Signature::Sequences::kNone) {
        changes.back().message = "each request is now a sequence";
        if (old.max_batch > 1) changes.back().remedy = "send one row at a time";
      }
    }
  }
  constexpr auto kAnyId = Signature::SequenceIds::kAny;
  if (old.sequence_ids != now.sequence_ids && old.sequence_ids != kAnyId &&
      now.sequence_ids != kAnyId) {
    const std::string type =
        now.sequence_ids == Signature::SequenceIds::kStrings ? "a string" : "an integer";
    changes.push_back({"sequence_batching", "a sequence_id is now " + type, "send it as " + type});
  }
  if (old.is_decoupled == now.is_decoupled) return;
  changes.push_back(now.is_decoupled
                        ? Change{"decoupled", "the model now replies with a stream",
                                 "call it with gRPC's ModelStreamInfer"}
                        : Change{"decoupled", "the model now gives one reply to a request"});
}

}  // namespace

std::vector<Change> changes_since(const Model& old, const Model& model,
                                  const std::optional<std::string>& signature_name) {
  std::vector<Change> changes;
  const std::string& old_name = stated_name(old);
  if (const std::string& name = stated_name(model);
      !old_name.empty() && !name.empty() && name != old_name) {
    changes.push_back({"name", "the model " + quote(old_name) + " is now named " + quote(name),
                       "use the new name in the URL or in model_name"});
  }

  // Only a SavedModel's graph is sure to show what is done with an input of text.
  const bool knows_uses = old.format.starts_with("saved-model");
  const auto compare = [&](const Signature& before, const Signature& after, std::string prefix) {
    compare_scheduling(before, after, changes);
    std::ranges::move(signature_changes(before, after, {std::move(prefix), knows_uses}),
                      std::back_inserter(changes));
  };
  if (!may_be_called_by_name(old) || !may_be_called_by_name(model) ||
      !(old.is_called_by_name() || model.is_called_by_name())) {
    const auto pick = [&](const Model& from, const Model& other) -> const Signature& {
      const bool is_for_other =
          signature_name && !from.is_called_by_name() && other.find(*signature_name) != nullptr;
      return choose_signature(from, is_for_other ? std::nullopt : signature_name);
    };
    compare(pick(old, model), pick(model, old), "");
    return changes;
  }

  if (signature_name && old.find(*signature_name) == nullptr)
    choose_signature(model, signature_name);
  const auto is_wanted = [&](const Signature& signature) {
    return !signature_name || signature.name == *signature_name;
  };
  std::vector<std::string> names;
  for (const Signature& signature : model.signatures) names.push_back(quote(signature.name));
  for (const Signature& before : old.signatures) {
    if (!is_wanted(before)) continue;
    if (const Signature* const after = model.find(before.name)) {
      compare(before, *after, old.signatures.size() > 1 ? before.name : "");
    } else {
      changes.push_back({before.name, "the signature " + quote(before.name) + " is gone",
                         "set signature_name to one that is left: " + first_few(names)});
    }
  }
  for (const Signature& after : model.signatures) {
    if (is_wanted(after) && old.find(after.name) == nullptr)
      changes.push_back({after.name, "the signature " + quote(after.name) + " is new"});
  }
  return changes;
}

void report_breaking(std::span<const Change> changes, Findings& findings) {
  for (const Change& change : changes) {
    if (!change.is_breaking()) continue;
    findings.error(Rule::kBreakingChange, {change.path, std::nullopt}, change.message,
                   *change.remedy);
  }
}

}  // namespace tenvert
