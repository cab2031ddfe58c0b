#include <google/protobuf/text_format.h>

#include <cmath>

#include "encoding/json/number_writer.h"
#include "encoding/proto/draft.h"
#include "encoding/proto/reflection.h"
#include "encoding/proto/sink_stream.h"

namespace tenvert {
namespace {

using google::protobuf::TextFormat;

// libprotobuf's own floats are longer than they need be, and its -0 loses the sign in Python.
class ShortestFloats : public TextFormat::FastFieldValuePrinter {
 public:
  void PrintFloat(float value, TextFormat::BaseTextGenerator* out) const override {
    print(value, *out);
  }
  void PrintDouble(double value, TextFormat::BaseTextGenerator* out) const override {
    print(value, *out);
  }

 private:
  template <class Real>
  static void print(Real value, TextFormat::BaseTextGenerator& out) {
    if (std::isnan(value)) return out.PrintLiteral("nan");
    if (std::isinf(value)) return out.PrintString(value < 0 ? "-inf" : "inf");
    out.PrintString(format_float(value));
  }
};

}  // namespace

Emitter Draft::text(Findings& findings) && {
  normalize(*message_, findings);
  fill();
  return [message = message_](const Sink& sink) {
    TextFormat::Printer printer;
    printer.SetDefaultFieldValuePrinter(new ShortestFloats);
    printer.SetUseShortRepeatedPrimitives(true);
    printer.SetHideUnknownFields(true);
    write_through_stream(sink, size_t{64} << 10,
                         [&](auto& stream) { std::ignore = printer.Print(*message, &stream); });
  };
}

}  // namespace tenvert
