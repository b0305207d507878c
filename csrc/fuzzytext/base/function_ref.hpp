#pragma once

#include <type_traits>
#include <utility>

namespace fuzzytext {

template <class Signature>
class FunctionRef;

/// A non-owning reference to a callable. Unlike `std::function`, it never allocates.
template <class Result, class... Arguments>
class FunctionRef<Result(Arguments...)> {
  public:
    template <class F>
        requires(!std::is_same_v<F, FunctionRef>)
    FunctionRef(const F& callable) noexcept
        : callable_(&callable),
          call_([](const void* erased_callable, Arguments... arguments) -> Result {
              return (*static_cast<const F*>(erased_callable))(
                  std::forward<Arguments>(arguments)...);
          }) {}

    Result operator()(Arguments... arguments) const {
        return call_(callable_, std::forward<Arguments>(arguments)...);
    }

  private:
    const void* callable_;
    Result (*call_)(const void*, Arguments...);
};

}  // namespace fuzzytext
