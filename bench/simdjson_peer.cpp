// The least that a simdjson program could do: extract floatVal, and write the floats as they are.

#include <simdjson.h>

#include <fstream>
#include <iostream>
#include <vector>

int main(int argc, char** argv) try {
  if (argc != 3) return 2;
  const simdjson::padded_string text = simdjson::padded_string::load(argv[1]);
  simdjson::ondemand::parser parser;
  simdjson::ondemand::document document = parser.iterate(text);
  std::vector<float> values;
  for (const double value : document["floatVal"]) values.push_back(static_cast<float>(value));
  std::ofstream(argv[2], std::ios::binary)
      .write(reinterpret_cast<const char*>(values.data()),
             static_cast<std::streamsize>(values.size() * sizeof(float)));
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
