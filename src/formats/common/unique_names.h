#pragma once

#include <string>
#include <unordered_map>

namespace tenvert {

// The paths of a model's tensors, whose own names may repeat.
class UniqueNames {
 public:
  // Returns false if the name is taken already.
  bool claim(const std::string& name) { return uses_.try_emplace(name, 1).second; }

  // Claims `wanted`, or else the first that is free of `wanted_2`, `wanted_3` and so on.
  std::string claim_like(const std::string& wanted) {
    std::string name = wanted;
    while (!claim(name)) name = wanted + "_" + std::to_string(++uses_[wanted]);
    return name;
  }

 private:
  std::unordered_map<std::string, size_t> uses_;
};

}  // namespace tenvert
