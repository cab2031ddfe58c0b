#include "formats/blob/blob.h"

#include "base/text.h"

namespace tenvert {
namespace {

Document read_blob(const ReadContext& context) {
  const SharedBytes& bytes = context.input.content;
  return {{Tensor::of_text(TensorType::vector(DType::kBytes, 1), {bytes.view}, bytes.owner)}};
}

Emitter write_blob(const Document& document, const WriteContext& context) {
  const auto& tensor = std::get<Tensor>(document.root.value);
  const Place place = {document.name, document.root.offset};
  if (!is_text(tensor.dtype())) {
    refuse(Rule::kValueType, place,
           "a blob is the bytes of one string, and this is " + tensor.type().describe(),
           Hint("write the bytes of numbers with {}", Option{Flag::kTo, "raw"}));
  }
  if (tensor.count() == 0) refuse(Rule::kEmptyInput, place, "there is no string to write");
  if (tensor.count() > 1) {
    std::string first = "0";
    for (size_t axis = 1; axis < tensor.ndim(); ++axis) first += ",0";
    refuse(Rule::kElementCount, place,
           "a blob holds one string, and there are " + with_commas(tensor.count()),
           Hint("pick one, as in {}", Option{Flag::kSlice, first}));
  }
  const auto is_encoded_picture = [](Bytes text) {
    return text.starts_with("iVBORw0KGgo") || text.starts_with("/9j/");
  };
  if (find_element<Bytes>(tensor, is_encoded_picture)) {
    context.findings.warn(
        Rule::kReinterpreted, place,
        "this string is a picture in base64, and is written as that text",
        Hint("for the picture, leave out {} and add: | base64 -d > FILE", Flag::kOutput));
  }
  return [tensor](const Sink& sink) { tensor.for_each_text([&](Bytes text) { sink(text); }); };
}

}  // namespace

constexpr Schema kBlob = {
    .name = "blob",
    .description = "The bytes of one string element; read with --from blob",
    // The writer itself refuses numbers, since it knows the fix.
    .capabilities = {Layout::kNamedTensor, kAllDTypes},
    .file =
        FileCodec{
            .read = read_blob, .write = write_blob, .needs_dtype = true, .takes_any_bytes = true},
};

}  // namespace tenvert
