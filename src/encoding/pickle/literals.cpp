#include "encoding/pickle/literals.h"

#include <utf8/unchecked.h>

#include <charconv>
#include <cstdint>
#include <iterator>

#include "base/spool.h"
#include "base/text.h"

namespace tenvert::pickle {
namespace {

std::optional<uint32_t> take_hex(Bytes& rest, size_t digits) {
  uint32_t code = 0;
  if (rest.size() < digits) return std::nullopt;
  const char* const end = rest.data() + digits;
  if (std::from_chars(rest.data(), end, code, 16).ptr != end) return std::nullopt;
  rest.remove_prefix(digits);
  return code;
}

char take_char(Bytes& rest) { return std::exchange(rest, rest.substr(1))[0]; }

}  // namespace

std::optional<std::string> unescape_unicode(Bytes line) {
  std::string text;
  while (!line.empty()) {
    std::optional<uint32_t> code = static_cast<uint8_t>(take_char(line));
    if (code == uint32_t{'\\'} && (line.starts_with('u') || line.starts_with('U'))) {
      const size_t digits = take_char(line) == 'u' ? 4 : 8;
      code = take_hex(line, digits);
    }
    if (!code || *code > 0x10ffff) return std::nullopt;
    utf8::unchecked::append(*code, std::back_inserter(text));
  }
  return text;
}

std::optional<std::string> unescape_quoted(Bytes line) {
  if (line.size() < 2 || line.front() != line.back()) return std::nullopt;
  std::string text;
  for (Bytes rest = line.substr(1, line.size() - 2); !rest.empty();) {
    char c = take_char(rest);
    if (c == '\\' && !rest.empty()) {
      c = take_char(rest);
      if (c == 'x') {
        const auto code = take_hex(rest, 2);
        if (!code) return std::nullopt;
        c = static_cast<char>(*code);
      } else if (const size_t known = Bytes("nrt").find(c); known != Bytes::npos) {
        c = Bytes("\n\r\t")[known];
      }
    }
    text += c;
  }
  return text;
}

std::optional<SharedBytes> latin1_bytes(Bytes utf8) {
  constexpr size_t kPieceSize = size_t{64} << 10;
  std::optional<Spool> spool;
  std::string piece;
  for (size_t i = 0; i < utf8.size(); ++i) {
    if (piece.size() == kPieceSize) {
      (spool ? *spool : spool.emplace()).append(piece);
      piece.clear();
    }
    const auto lead = static_cast<uint8_t>(utf8[i]);
    if (lead < 0x80) {
      piece += utf8[i];
    } else if ((lead | 1) == 0xc3 && ++i < utf8.size() && is_utf8_continuation(utf8[i])) {
      piece += static_cast<char>(lead << 6 | (utf8[i] & 0x3f));
    } else {
      return std::nullopt;
    }
  }
  if (!spool) return SharedBytes::own(std::move(piece));
  spool->append(piece);
  return std::move(*spool).finish();
}

std::string hexadecimal(Bytes integer) {
  constexpr Bytes kDigits = "0123456789abcdef";
  const bool is_negative = (integer.back() & 0x80) != 0;
  std::string reversed;
  unsigned carry = is_negative ? 1 : 0;
  for (const char byte : integer) {
    carry += static_cast<uint8_t>(is_negative ? ~byte : byte);
    reversed += {kDigits[carry & 15], kDigits[carry >> 4 & 15]};
    carry >>= 8;
  }
  while (reversed.size() > 1 && reversed.back() == '0') reversed.pop_back();
  reversed += is_negative ? "x0-" : "x0";
  return {reversed.rbegin(), reversed.rend()};
}

}  // namespace tenvert::pickle
