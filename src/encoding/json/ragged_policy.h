#pragma once

namespace tenvert {

// What becomes of JSON arrays that are no tensor. That depends on where they are going.
struct RaggedPolicy {
  enum class Raggedness { kError, kColumn, kList };

  Raggedness ragged = Raggedness::kError;
  // Rows that mix types stay lists, and do not become Rows.
  bool mixed_as_lists = false;
};

}  // namespace tenvert
