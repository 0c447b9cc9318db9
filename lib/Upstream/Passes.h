//===- Passes.h - Programs in upstream's dialects ---------------*- C++ -*-===//

#ifndef TENSOROPT_UPSTREAM_PASSES_H
#define TENSOROPT_UPSTREAM_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::topt {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Upstream/Passes.h.inc"

/// Those that a program may be in, but that no pass of ours makes. A context
/// loads one only when a program has it.
void registerUpstreamInputDialects(DialectRegistry &registry);

} // namespace mlir::topt

#endif // TENSOROPT_UPSTREAM_PASSES_H
