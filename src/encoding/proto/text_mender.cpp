#include "encoding/proto/text_mender.h"

#include <absl/strings/escaping.h>
#include <fast_float/fast_float.h>
#include <fmt/format.h>
#include <google/protobuf/descriptor.h>

#include <cmath>
#include <limits>
#include <string>
#include <utility>

#include "base/spool.h"
#include "base/text.h"
#include "encoding/proto/any.h"
#include "encoding/proto/decoded.h"
#include "encoding/proto/reflection.h"
#include "encoding/proto/text_bulk.h"
#include "encoding/proto/text_walker.h"
#include "encoding/proto/whole_message.h"

namespace tenvert {
namespace {

class TextMender {
 public:
  TextMender(Bytes text, const MessageType& type, Findings& findings)
      : text_(text), type_(type), findings_(findings) {}

  MendedText mend(bool takes_bulks) && {
    const Bytes body = text_.substr(bom_length(text_));
    replace(text_.substr(0, bom_length(text_)), "");
    walk_text(
        body, type_,
        {[&](const Descriptor& parent, std::string_view name, Bytes whole) {
           drop_unknown(parent, name, whole);
         },
         nullptr,
         [&](const FieldDescriptor& field, std::string_view token) {
           if (field.enum_type() != nullptr) check_enum(field, token);
           if (is_float(dtype_of_field(field))) mend_float(field, token);
         },
         [&](Bytes rest) { require_line_feed(rest); },
         [&](const FieldDescriptor& field, Bytes rest) {
           return takes_bulks ? take_bulk(field, rest) : 0;
         },
         [&](const std::string& url, Bytes fields, Bytes whole) { pack_any(url, fields, whole); },
         nullptr,
         [&](Bytes rest) {
           throw DataError(nested_too_deep({"", offset_of(rest)}));
         }});
    if (copied_ > 0) mended_.append(text_.substr(copied_));
    result_.text = copied_ > 0 ? std::move(mended_).finish() : SharedBytes{text_};
    return std::move(result_);
  }

 private:
  size_t offset_of(Bytes part) const { return static_cast<size_t>(part.data() - text_.data()); }

  // decode_text makes the whole path from the offset, where the type asks for that.
  Place place_of(const FieldDescriptor& field, Bytes token) const {
    return {type_.paths_use_proto_names ? Path() : Path(field.name()), offset_of(token)};
  }

  // libprotobuf would write the payload's maps in any order, and recurse without a limit.
  void pack_any(const std::string& url, Bytes body, Bytes whole) {
    const auto payload_type = PayloadType::find(type_.outermost(), url);
    if (!payload_type) throw DataError(unknown_payload_type(url, {"", offset_of(whole)}));
    const auto within_text = [&](Finding finding) {
      finding.place.offset = offset_of(body) + finding.place.offset.value_or(0);
      finding.place.path = joined_path("value", finding.place.path);
      return finding;
    };
    Findings faults;
    Decoded payload;
    try {
      payload = decode_text(body, payload_type->type(), faults);
    } catch (const DataError& fault) {
      throw DataError(within_text(fault.finding));
    }
    if (whole.empty())
      refuse(Rule::kSyntax, {"", offset_of(whole)}, "the Any is not closed", "add a }");
    for (const Finding& finding : faults.all()) findings_.add(within_text(finding));
    replace(whole, fmt::format(R"(type_url: "{}" value: "{}" )", absl::CEscape(url),
                               absl::CEscape(pack_payload(std::move(payload)))));
  }

  // Every server's libprotobuf would take what follows for a part of the comment.
  void require_line_feed(Bytes after_comment) const {
    const size_t next = after_comment.find_first_not_of(" \r\t");
    if (next == Bytes::npos || after_comment[next] == '\n' || after_comment[next] == '#') return;
    refuse(Rule::kSyntax, {"", offset_of(after_comment)},
           "a lone CR does not end a comment in protobuf text, so what follows would be lost",
           "save the file with LF or CRLF line ends");
  }

  void replace(Bytes part, std::string_view replacement) {
    mended_.append(text_.substr(copied_, offset_of(part) - copied_));
    mended_.append(replacement);
    copied_ = offset_of(part) + part.size();
    result_.pieces.emplace_back(mended_.size(), copied_);
  }

  size_t take_bulk(const FieldDescriptor& field, Bytes rest) {
    if (offset_of(rest) < declined_) return 0;
    auto [seen, values] = read_text_bulk(rest, field);

    if (!values) {
      declined_ = offset_of(rest) + seen.size();
      return 0;
    }
    replace(seen.substr(field.name().size()), field.is_repeated() ? ":0 " : ":'0' ");
    result_.bulks.emplace(offset_of(rest), std::move(*values));
    return seen.size();
  }

  void drop_unknown(const Descriptor& parent, std::string_view name, Bytes whole) {
    replace(whole, " ");
    if (type_.unknown == UnknownFields::kSkip) return;
    result_.lacks_fields = true;
    findings_.error(Rule::kUnknownField, {std::string(name), offset_of(name)},
                    "the schema has no field " + quote(name),
                    suggest(name, field_names(parent, true), "the fields are"));
  }

  void check_enum(const FieldDescriptor& field, std::string_view token) {
    if (is_digit(token[0]) || field.enum_type()->FindValueByName(std::string(token)) != nullptr) {
      return;
    }
    throw DataError(unknown_enum_value(place_of(field, token), token, field));
  }

  void mend_float(const FieldDescriptor& field, std::string_view token) {
    if (!is_digit(token[0]) && token[0] != '.') return;
    const char* const end = token.data() + token.size();
    double wide = 0;
    float narrow = 0;
    const char* const stop = fast_float::from_chars(token.data(), end, wide).ptr;
    const DType dtype = dtype_of_field(field);
    if (dtype == DType::kFloat32) fast_float::from_chars(token.data(), end, narrow);
    if (std::isinf(wide) || std::isinf(narrow)) {
      findings_.error(Rule::kValueRange, place_of(field, token),
                      fmt::format("{} is outside the range of {} ({})", quote(token),
                                  name_of(dtype), describe_range(dtype)),
                      "correct the value, or write inf");
    } else if (dtype == DType::kFloat32 &&
               (wide > std::numeric_limits<float>::max() || static_cast<float>(wide) != narrow)) {
      replace({token.data(), stop}, fmt::format("{:.17e}", static_cast<double>(narrow)));
    }
  }

  const Bytes text_;
  const MessageType& type_;
  Findings& findings_;
  Spool mended_;
  size_t copied_ = 0;
  size_t declined_ = 0;  // no bulk starts before this offset
  MendedText result_;
};

}  // namespace

MendedText mend_text(Bytes text, const MessageType& type, bool takes_bulks, Findings& findings) {
  return TextMender(text, type, findings).mend(takes_bulks);
}

}  // namespace tenvert
