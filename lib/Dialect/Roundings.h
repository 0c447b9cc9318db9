//===- Roundings.h - What keeps the bits of a sum the same ----------------===//

#ifndef TENSOROPT_LIB_DIALECT_ROUNDINGS_H
#define TENSOROPT_LIB_DIALECT_ROUNDINGS_H

#include <cstdint>

namespace mlir::topt {

/// The most terms that an accumulator of a reduction takes before it joins
/// another.
constexpr int64_t kSumBlock = 1024;

} // namespace mlir::topt

#endif // TENSOROPT_LIB_DIALECT_ROUNDINGS_H
