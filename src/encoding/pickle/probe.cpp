#include <algorithm>

#include "base/text.h"
#include "encoding/pickle/pickle.h"

namespace tenvert::pickle {
namespace {

// Python numbers the values that it remembers from 0, and Python 2's cPickle from 1.
bool remembers_first_value(Bytes rest) {
  return rest.starts_with("p0\n") || rest.starts_with("p1\n") ||
         (rest.size() > 1 && rest[0] == 'q' && (rest[1] == 0 || rest[1] == 1));
}

bool skip_name_line(Bytes& rest) {
  const size_t end = rest.find('\n');
  const auto is_of_name = [](char c) {
    return is_digit(c) || c == '_' || c == '.' || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
  };
  if (end == Bytes::npos || !std::ranges::all_of(rest.substr(0, end), is_of_name)) return false;
  rest.remove_prefix(end + 1);
  return true;
}

}  // namespace

bool starts_like_pickle(Bytes bytes) {
  if (bytes.size() < 2) return false;
  if (bytes[0] == '\x80') return bytes[1] >= 2 && bytes[1] <= 5;
  // Protocols 0 and 1 have no magic. After the marks of tuples comes a dict, a list or a class.
  Bytes rest = bytes.substr(0, kProbeSize);
  rest.remove_prefix(std::min(rest.find_first_not_of('('), rest.size() - 1));
  const char op = rest[0];
  rest.remove_prefix(1);
  const bool is_container = op == '}' || op == ']' || (bytes[0] == '(' && (op == 'd' || op == 'l'));
  const bool is_class = (op == 'c' || op == 'i') && skip_name_line(rest) && skip_name_line(rest);
  return (is_container || is_class) && remembers_first_value(rest);
}

}  // namespace tenvert::pickle
