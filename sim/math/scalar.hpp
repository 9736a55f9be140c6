// Scalar functions for code that runs on both the CPU and the GPU, in float, double or dual numbers.
#pragma once

#include <cmath>
#include <limits>
#include <type_traits>

// KG_HD marks shared code, and KG_DEVICE that for a GPU alone. KG_HD_CALL keeps a long function that has
// several callers out of line.
#ifdef __CUDACC__
#define KG_HD __host__ __device__ __forceinline__
#define KG_DEVICE __device__ __forceinline__
#define KG_HD_CALL __host__ __device__ __noinline__
#else
#define KG_HD inline
#define KG_DEVICE
#define KG_HD_CALL [[gnu::noinline]]
#endif

// Before a loop, for a GPU: unroll it wholly, or not at all.
#ifdef __CUDA_ARCH__
#define KG_UNROLL _Pragma("unroll")
#define KG_ROLLED _Pragma("unroll 1")
#else
#define KG_UNROLL
#define KG_ROLLED
#endif

namespace kinegraph {

using std::abs;
using std::acos;
using std::asin;
using std::atan2;
using std::cos;
using std::exp;
using std::log;
using std::pow;
using std::sin;
using std::sqrt;

/// The floating-point type under a scalar: `T` for `T` and for `Dual<T, N>`.
template <class S>
struct RealOf {
  using Type = S;
};
template <class S>
using Real = typename RealOf<S>::Type;

/// Takes a parameter out of template deduction, so that literals and plain numbers convert to `S`.
template <class S>
using Like = std::type_identity_t<S>;

template <class T>
concept Number = std::is_arithmetic_v<T>;

/// MuJoCo's guard against division by zero (mjMINVAL).
template <class T>
constexpr T kTiny = T(1e-15);
template <class T>
constexpr T kEpsilon = std::numeric_limits<T>::epsilon();
template <class T>
constexpr T kInfinity = std::numeric_limits<T>::infinity();
template <class T>
constexpr T kNotANumber = std::numeric_limits<T>::quiet_NaN();
template <class T>
constexpr T kPi = T(3.14159265358979323846);

/// The number without its derivatives.
template <Number T>
KG_HD T valueOf(T x) {
  return x;
}

// These take their arguments by value, since device code cannot refer to the constants above.

template <class S>
KG_HD S square(S x) {
  return x * x;
}

template <class S>
KG_HD S lesser(S a, Like<S> b) {
  return b < a ? b : a;
}

template <class S>
KG_HD S greater(S a, Like<S> b) {
  return a < b ? b : a;
}

template <class S>
KG_HD S clamp(S x, Like<S> low, Like<S> high) {
  return lesser(greater(x, low), high);
}

template <Number T>
KG_HD T inverseSqrt(T x) {
#ifdef __CUDA_ARCH__
  return rsqrt(x);
#else
  return 1 / sqrt(x);
#endif
}

template <Number T>
KG_HD bool isFinite(T x) {
  return abs(x) < kInfinity<T>;
}

KG_HD constexpr int roundUp(int count, int multiple) { return (count + multiple - 1) / multiple * multiple; }

}  // namespace kinegraph
