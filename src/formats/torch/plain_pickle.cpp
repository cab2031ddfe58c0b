#include "formats/torch/plain_pickle.h"

#include "formats/common/pickled.h"
#include "formats/common/trailing.h"
#include "formats/torch/modules.h"
#include "formats/torch/tensors.h"

namespace tenvert {
namespace {

Document read_plain_pickle(const ReadContext& context) {
  const SharedBytes& file = context.input.content;
  const pickle::Pickle pickle = pickle::parse_series(file);
  torch::Storages storages;
  const auto tensor = [&](const pickle::Value& value, const Place& place) {
    if (value.is(pickle::Value::Type::kPersistentId)) {
      refuse(Rule::kUnread, place, "the value was kept outside the pickle, under a persistent id",
             "save it again with pickle.dump or torch.save");
    }
    return torch::rebuild(value, {pickle, storages, context.options});
  };
  Document document = read_pickled(
      pickle, {tensor, torch::module_members, torch::other_attributes, 0, true}, context);
  // Fields alone do not say all that a pickle holds, such as its classes and the keys of None.
  if (!holds_values(document.root)) {
    document.unread.push_back({Unread::Kind::kBytes,
                               {},
                               "a pickle without arrays",
                               {},
                               [whole = file.slice(0, pickle.size)] { return whole; }});
  }
  note_trailing_bytes(Tensor::of_bytes(file.slice(pickle.size)), "the pickle",
                      "they are not read; save them in the pickle, or in a file of their own",
                      document, context.findings);
  return document;
}

bool is_plain_pickle(const Input& input, const ReadOptions& /*options*/) {
  const Bytes bytes = input.bytes();
  if (pickle::starts_like_pickle(bytes)) return true;
  return bytes.ends_with('.') &&
         (kPickle.is_named_like(input.path) ||
          (bytes.starts_with('(') && Findings().attempt([&] { pickle::parse(input.content); })));
}

}  // namespace

constexpr Schema kPickle = {
    .name = "pickle",
    .description = "The arrays and tensors in a pickle or a joblib file, which is never run",
    .capabilities = {Layout::kNamed, kAllDTypes},
    .extensions = {".pkl", ".pickle", ".joblib"},
    .is_searched_for = true,
    .is_likely = is_plain_pickle,
    .file = FileCodec{.read = read_plain_pickle},
};

}  // namespace tenvert
