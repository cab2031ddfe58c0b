#include "tensor/scalar.h"

#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "base/extended.h"
#include "base/overloaded.h"
#include "base/text.h"
#include "tensor/convert.h"
#include "tensor/native.h"

namespace tenvert {
namespace {

template <class Real>
std::string format_real(Real value) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value < 0 ? "-Inf" : "Inf";
  std::string text = fmt::format("{}", value);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

}  // namespace

Scalar element_at(const Tensor& tensor, size_t position) {
  Buffer scratch;
  if (is_text(tensor.dtype())) {
    return std::string(tensor.read_as<std::string_view>(position, 1, scratch)[0]);
  }
  if (is_complex(tensor.dtype())) {
    return converted(tensor, DType::kComplex128)
        .read_as<std::complex<double>>(position, 1, scratch)[0];
  }
  if (tensor.dtype() == DType::kBool) return tensor.read(position, 1, scratch)[0] != 0;
  const Tensor native = as_native(tensor);
  return visit_native(native.dtype(), [&]<class T>(T /*zero*/) -> Scalar {
    const T value = native.read_as<T>(position, 1, scratch)[0];
    return static_cast<std::conditional_t<std::is_integral_v<T>, Widest<T>, T>>(value);
  });
}

std::string format_scalar(const Scalar& value) {
  return std::visit(Overloaded{
                        [](const std::string& text) { return quote(text); },
                        [](std::complex<double> z) {
                          const std::string imaginary = format_real(z.imag());
                          return fmt::format("{}{}{}j", format_real(z.real()),
                                             imaginary.starts_with('-') ? "" : "+", imaginary);
                        },
                        [](std::floating_point auto real) { return format_real(real); },
                        [](std::integral auto integer) { return fmt::format("{}", integer); },
                    },
                    value);
}

double to_double(const Scalar& value) {
  return std::visit(Overloaded{
                        [](const std::string&) { return std::numeric_limits<double>::quiet_NaN(); },
                        [](std::complex<double> z) { return magnitude(z); },
                        [](auto number) { return static_cast<double>(number); },
                    },
                    value);
}

}  // namespace tenvert
