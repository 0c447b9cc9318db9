//===- Versions.h - The releases of StableHLO that can be read ------------===//

#ifndef TENSOROPT_IMPORT_BYTECODE_VHLO_VERSIONS_H
#define TENSOROPT_IMPORT_BYTECODE_VHLO_VERSIONS_H

#include <array>
#include <cstdint>

namespace mlir::topt::vhlo {

/// Major, minor and patch.
using Version = std::array<int64_t, 3>;

inline constexpr Version oldestVersion = {0, 9, 0};
/// An artifact of a later one is read too, if it uses nothing new.
inline constexpr Version newestVersion = {1, 27, 4};

} // namespace mlir::topt::vhlo

#endif // TENSOROPT_IMPORT_BYTECODE_VHLO_VERSIONS_H
