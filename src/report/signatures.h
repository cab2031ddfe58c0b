#pragma once

#include "document/signature.h"
#include "report/file_result.h"

namespace tenvert {

std::string render_signatures(const FileResult& result, std::span<const Signature> signatures,
                              const Style& style);
// formats/signature/report.cpp reads these back.
void write_signatures_member(JsonWriter& json, std::span<const Signature> signatures);
std::string render_signatures_json(const FileResult& result, std::span<const Signature> signatures);

}  // namespace tenvert
