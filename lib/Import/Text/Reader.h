//===- Reader.h - Parsing StableHLO without linking it ----------*- C++ -*-===//

#ifndef TENSOROPT_IMPORT_TEXT_READER_H
#define TENSOROPT_IMPORT_TEXT_READER_H

namespace mlir {
class DialectRegistry;

namespace topt {

/// Registers stand-ins for the dialects stablehlo, chlo, mhlo, sdy, check and
/// tf, with which MLIR's parser takes their pretty and generic text. Their ops
/// are unregistered, and their attributes and types opaque. Only our own tools
/// call this: a host may have the real dialects.
void registerStablehloReader(DialectRegistry &registry);

} // namespace topt
} // namespace mlir

#endif // TENSOROPT_IMPORT_TEXT_READER_H
