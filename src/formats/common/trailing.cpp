#include "formats/common/trailing.h"

#include <fmt/format.h>
#include <algorithm>

#include "base/text.h"

namespace tenvert {

void note_trailing_bytes(const Tensor& bytes, std::string_view what, Hint help, Document& document,
                         Findings& findings) {
  if (bytes.count() == 0) return;
  findings.warn(Rule::kTrailingData, {},
                fmt::format("{} is followed by {}", what, counted(bytes.count(), "byte")),
                std::move(help));
  document.unread.push_back(
      {Unread::Kind::kBytes, {}, fmt::format("what follows {}", what), {}, [bytes] {
         return bytes.storage();
       }});
}

void note_rest_of_picture(bool has_later_frames, const SharedBytes& rest, Document& document,
                          Findings& findings) {
  if (has_later_frames) {
    document.unread.push_back({Unread::Kind::kValues,
                               {},
                               "the frames after the first",
                               "save each frame as a file of its own"});
  } else if (!std::ranges::all_of(rest.view,
                                  [](char c) { return c == 0 || c == '\xff' || is_space(c); })) {
    note_trailing_bytes(Tensor::of_bytes(rest), "the picture",
                        "they are not read; a camera puts previews and depth maps there", document,
                        findings);
  }
}

}  // namespace tenvert
