#pragma once

#include <concepts>
#include <type_traits>
#include <utility>

namespace tenvert {

template <class Signature>
class FunctionRef;

// A function, or a reference to a callable object that outlives the reference. Unlike
// std::function, a FunctionRef can be a constant, so a table of them costs nothing at start-up.
template <class Result, class... Arguments>
class FunctionRef<Result(Arguments...)> {
 public:
  using Function = Result (*)(Arguments...);

  constexpr FunctionRef() = default;
  // NOLINTBEGIN(google-explicit-constructor)
  constexpr FunctionRef(Function function) : function_(function) {}
  template <class Callable>
  requires(std::is_class_v<Callable> &&
           !std::same_as<std::remove_cv_t<Callable>,
                         FunctionRef>) constexpr FunctionRef(Callable& callable)
      : object_(&callable), call_([](const void* object, Arguments... arguments) -> Result {
          return (*static_cast<const Callable*>(object))(std::forward<Arguments>(arguments)...);
        }) {}
  // NOLINTEND(google-explicit-constructor)

  Result operator()(Arguments... arguments) const {
    if (call_ != nullptr) return call_(object_, std::forward<Arguments>(arguments)...);
    return function_(std::forward<Arguments>(arguments)...);
  }

 private:
  Function function_ = nullptr;
  const void* object_ = nullptr;
  Result (*call_)(const void*, Arguments...) = nullptr;
};

}  // namespace tenvert
